//! Questions about the plan under review. They are answered on a thread that nobody waits for.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread;

use planwalk_engine::ask::Questions;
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
        let missing = || Diagnostic::internal("A plan reached the screen without its values.");
        let inspector = ready.inspector.clone().ok_or_else(missing)?;
        let flags = &self.job.flags.engine;
        let context = (self.operation).engine_context(flags, &self.loaded, self.opened_state()?);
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
        Ok(place) => report::answer::reply(&questions.ask(&place, &question.text)),
        Err(error) => report::answer::failure(&Diagnostic::internal(error.to_string())),
    }
}

fn send(outputs: &OutputHandle, question: &Question, reply: Reply) {
    let ticket = question.ticket;
    outputs.send_to_screen(move |app, _| app.show_reply(ticket, reply));
}
