//! Questions about the plan under review. They are answered on a thread that nobody waits for.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread;

use planwalk_engine::ask::{self, Questions};
use planwalk_lang::addr::{ModuleInstance, Target};
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::eval::functions::Guard;
use planwalk_ui::app::question::{Question, Reply};

use super::planning::ReadyPlan;
use super::{OutputHandle, RunLoop};
use crate::report;

/// Values are searched and written out recursively.
const STACK: usize = 64 << 20;

/// Answers the questions about one plan in turn. Dropping it withdraws them all, without waiting.
pub(super) struct Answerer {
    queue: Sender<Question>,
    guard: Arc<Guard>,
}

impl Drop for Answerer {
    fn drop(&mut self) {
        self.guard.cancel();
    }
}

impl RunLoop<'_> {
    pub(super) fn ask(&mut self, ready: &ReadyPlan, question: Question) {
        let answerer = self.answerer.take();
        match answerer.map_or_else(|| self.start_answerer(ready), Ok) {
            Ok(answerer) => {
                _ = answerer.queue.send(question);
                self.answerer = Some(answerer);
            }
            Err(error) => send(
                &self.operation.outputs,
                &question,
                report::answer::failure(&error),
            ),
        }
    }

    fn start_answerer(&self, ready: &ReadyPlan) -> Result<Answerer, Diagnostic> {
        let inspector = ready.values()?;
        let (context, _) = self.context_and_state()?;
        let (plan, outputs) = (ready.plan.clone(), self.operation.outputs.clone());
        let (queue, asked) = mpsc::channel();
        let answerer = Answerer {
            queue,
            guard: Arc::default(),
        };
        let guard = answerer.guard.clone();
        let serve = move || {
            let mut questions = None;
            for question in asked.iter().take_while(|_| !guard.is_cancelled()) {
                let prepare =
                    || Questions::new(&context, plan.clone(), inspector.clone(), guard.clone());
                let work = || reply(questions.get_or_insert_with(prepare), &question);
                let reply = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
                    report::answer::failure(&Diagnostic::internal("The question crashed."))
                });
                if !guard.is_cancelled() {
                    send(&outputs, &question, reply);
                }
            }
        };
        let thread = thread::Builder::new().name("questions".into());
        match thread.stack_size(STACK).spawn(serve) {
            Ok(_) => Ok(answerer),
            Err(error) => Err(Diagnostic::error("Cannot start a thread").detail(error.to_string())),
        }
    }
}

fn reply(questions: &Questions, question: &Question) -> Reply {
    let place = match question.place.as_str() {
        "" => Ok(Target::Module(ModuleInstance::root())),
        address => address.parse(),
    };
    match place {
        Ok(place) if question.wants_completion => {
            report::answer::candidates(questions.complete(&place, &question.text))
        }
        Ok(place) => {
            let mut answer = questions.ask(&place, &question.text);
            if let Err(error) = &mut answer.result {
                let hint = where_to_ask(questions, place.module(), error);
                error.help = hint.or(error.help.take());
            }
            report::answer::reply(&answer)
        }
        Err(error) => report::answer::failure(&Diagnostic::internal(error.to_string())),
    }
}

/// Names the nearest module around `asked` in which the part of the question at fault has a value.
fn where_to_ask(
    questions: &Questions,
    asked: &ModuleInstance,
    error: &Diagnostic,
) -> Option<String> {
    let span = (error.span).filter(|span| &*span.file_name() == ask::SOURCE_NAME)?;
    let text = span.text();
    let has_value = |module: &ModuleInstance| {
        let answer = questions.ask(&Target::Module(module.clone()), &text);
        answer.result.is_ok()
    };
    // A wrong operand is at fault too, and has a value anywhere.
    if asked.is_root() || has_value(asked) {
        return None;
    }
    let found = std::iter::successors(asked.parent(), ModuleInstance::parent).find(has_value)?;
    let place = if found.is_root() {
        "the root module".to_owned()
    } else {
        found.to_string()
    };
    Some(format!(
        "This was asked in {asked}. {text} has a value in {place}: change module to ask there."
    ))
}

fn send(outputs: &OutputHandle, question: &Question, reply: Reply) {
    let ticket = question.ticket;
    outputs.send_to_screen(move |app, _| app.show_reply(ticket, reply));
}
