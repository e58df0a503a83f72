//! One plugin process, from its start to its end, and the task that supervises it.

use std::io;
use std::path::Path;
use std::pin::{Pin, pin};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use planwalk_proto::messages::Empty;
use planwalk_proto::{Client, Protocol, Reply};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::{Child, ChildStdout};
use tokio::sync::SetOnce;
use tokio::time::{sleep, timeout};
use tokio_util::sync::{CancellationToken, DropGuard};
use tonic::Status;
use tonic::transport::Channel;

use super::endpoint::{self, Endpoint};
use super::guard::{Group, Guard};
use super::launch::Launch;
use super::output::Output;
use super::questions::Questions;
use planwalk_lang::addr;
use planwalk_lang::diag::{Code, Diagnostic};
use planwalk_lang::system::runtime;

/// How long a process may take over its handshake, or over a call that needs no work.
const TIMEOUT_SECONDS: u32 = 60;
const PROBE_INTERVAL: Duration = Duration::from_secs(5);
/// How long a process may take to exit once it was asked to, or once its connection broke.
const EXIT_GRACE: Duration = Duration::from_secs(2);
/// How long to wait for a dead process's last output, which its children may hold open.
const OUTPUT_GRACE: Duration = Duration::from_millis(200);

pub(super) struct Signals {
    pub end: CancellationToken,
    pub kill: CancellationToken,
}

/// The process ends when this is dropped.
pub(in crate::provider) struct Process {
    shared: Arc<Shared>,
    /// Set once the process has been asked for its schema.
    pub(super) schema_requested: OnceLock<Result<(), Diagnostic>>,
    stopped: AtomicBool,
    _end_on_drop: DropGuard,
}

struct Shared {
    output: Arc<Output>,
    /// Where it listens, if somebody else runs it.
    attached_at: Option<String>,
    connection: SetOnce<Result<Connection, Diagnostic>>,
    /// How it ended, as the rest of a sentence that starts with its name.
    end: SetOnce<String>,
    /// It may have something to clean up, so it is asked to exit and not killed.
    needs_orderly_exit: AtomicBool,
    questions: Questions,
}

struct Connection {
    protocol: Protocol,
    client: Client,
}

impl Process {
    /// The handle, and the task that starts and supervises the process.
    pub(super) fn new(
        launch: Launch,
        output: Output,
        signals: Signals,
    ) -> (Arc<Self>, impl Future<Output = ()> + Send) {
        let questions = Questions::new(output.provider.clone(), launch.options.terminal.clone());
        let process = Self::unconnected(output, questions, None, &signals);
        let shared = process.shared.clone();
        let supervisor = async move {
            let ended = shared.supervise(&launch, &signals).await;
            let end = ended.unwrap_or_else(|error| format!("could not be run: {error}"));
            tracing::debug!("provider {} {end}", shared.output.provider);
            // This has no effect if the process got as far as a connection.
            let predicate = format!("({}) {end}", launch.executable.display());
            let error = shared.error("Provider did not start", &predicate);
            let help = help_for_failed_start(&error.detail);
            let error = error.help(help);
            let _ = shared.connection.set(Err(error));
            let _ = shared.end.set(end);
        };
        (Arc::new(process), supervisor)
    }

    /// Like [`Process::new`], for a process that somebody else runs. The task only holds the
    /// connection. It sends no probe, which a debugger at a breakpoint would leave unanswered.
    pub(super) fn attach(
        endpoint: Endpoint,
        output: Output,
        signals: Signals,
    ) -> (Arc<Self>, impl Future<Output = ()> + Send) {
        let questions = Questions::new(output.provider.clone(), None);
        let process = Self::unconnected(output, questions, Some(endpoint.to_string()), &signals);
        let shared = process.shared.clone();
        let supervisor = async move {
            let end = tokio::select! {
                problem = shared.stay_attached(endpoint) => problem,
                () = signals.kill.cancelled() => "was left, as the run was abandoned".into(),
                () = signals.end.cancelled() => "was left".into(),
            };
            // This has no effect if there is a connection.
            let error = shared.error("Cannot attach to a provider", &end);
            let help = "Start the provider again and set TF_REATTACH_PROVIDERS to what it prints, \
                        or unset that.";
            let _ = shared.connection.set(Err(error.help(help)));
            let _ = shared.end.set(end);
        };
        (Arc::new(process), supervisor)
    }

    fn unconnected(
        output: Output,
        questions: Questions,
        attached_at: Option<String>,
        signals: &Signals,
    ) -> Self {
        Self {
            shared: Arc::new(Shared {
                questions,
                output: Arc::new(output),
                attached_at,
                connection: SetOnce::new(),
                end: SetOnce::new(),
                needs_orderly_exit: AtomicBool::new(false),
            }),
            schema_requested: OnceLock::new(),
            stopped: AtomicBool::new(false),
            _end_on_drop: signals.end.clone().drop_guard(),
        }
    }

    pub(super) fn address(&self) -> &addr::Provider {
        &self.shared.output.provider
    }

    /// Waits for the handshake.
    pub(super) fn protocol(&self) -> Result<Protocol, Diagnostic> {
        self.connection().map(|connection| connection.protocol)
    }

    fn connection(&self) -> Result<&Connection, Diagnostic> {
        let connection = &self.shared.connection;
        connection
            .get()
            .unwrap_or_else(|| self.shared.questions.wait_for(connection.wait()))
            .as_ref()
            .map_err(Clone::clone)
    }

    /// Whether it started well, and has ended since.
    pub(crate) fn has_failed_since_start(&self) -> bool {
        self.shared.end.initialized() && matches!(self.shared.connection.get(), Some(Ok(_)))
    }

    /// A provider that was asked to stop may refuse all further work.
    pub(crate) fn is_usable(&self) -> bool {
        !self.shared.end.initialized() && !self.stopped.load(Ordering::Relaxed)
    }

    pub(super) fn note_configured(&self) {
        self.shared
            .needs_orderly_exit
            .store(true, Ordering::Relaxed);
    }

    /// Makes one call. `doing` completes "while asked to".
    pub(super) fn call<T>(
        &self,
        doing: &'static str,
        address: Option<&addr::ResourceInstance>,
        send: impl FnOnce(&Client) -> Reply<T>,
    ) -> Result<T, Diagnostic> {
        let reply = send(&self.connection()?.client);
        let mut response = None;
        let receive = async {
            response = Some(reply.await?);
            Ok(())
        };
        self.wait_for_reply(doing, address, pin!(receive))?;
        response.ok_or_else(|| Diagnostic::internal("A provider call ended without a reply."))
    }

    /// The part of a call that is the same for every type of reply, and so is compiled only once.
    fn wait_for_reply(
        &self,
        doing: &'static str,
        address: Option<&addr::ResourceInstance>,
        receive: Pin<&mut dyn Future<Output = Result<(), Status>>>,
    ) -> Result<(), Diagnostic> {
        let provider = &*self.address().type_name;
        let resource = address.map(tracing::field::display);
        let _span =
            tracing::info_span!(target: "otel", "provider call", provider, call = doing, resource)
                .entered();
        tracing::trace!("asking provider {provider} to {doing}");
        let _in_flight = address.map(|address| self.shared.output.attribute_to(address));
        // A process of our own fails its calls by ending. An attached one goes on when it is left.
        let receive = async {
            tokio::select! {
                biased;
                result = receive => result,
                _ = self.shared.end.wait(), if self.shared.attached_at.is_some() => {
                    Err(Status::cancelled("no longer attached"))
                }
            }
        };
        self.shared
            .questions
            .wait_for(receive)
            .map_err(|status| runtime().block_on(self.shared.explain(doing, status)))
    }

    pub(super) fn stop(&self) {
        self.stopped.store(true, Ordering::Relaxed);
        self.shared.questions.refuse();
        if let Some(Ok(connection)) = self.shared.connection.get() {
            runtime().spawn(connection.client.stop(Empty {}));
        }
    }
}

/// Files can run out at any step of a start, or in the provider itself, so only the text tells.
fn help_for_failed_start(detail: &str) -> &'static str {
    let detail = detail.to_lowercase();
    // The second is musl's wording.
    if detail.contains("too many open files") || detail.contains("no file descriptors available") {
        "The limit on open files is too low: each provider configuration needs four. Raise \
         `ulimit -Hn`."
    } else {
        "Check that it is a provider built for this platform, or run `planwalk init` again."
    }
}

impl Shared {
    /// Connects to a running process. Returns only with a problem.
    async fn stay_attached(&self, endpoint: Endpoint) -> String {
        let place = endpoint.to_string();
        let protocol = endpoint.protocol;
        let channel = match self.with_timeout(endpoint.connect(None)).await {
            Some(Ok(channel)) => channel,
            Some(Err(error)) => return format!("cannot be reached at {place}: {error}"),
            None => {
                return format!("took no connection at {place} within {TIMEOUT_SECONDS} seconds");
            }
        };
        let _ = self.connection.set(Ok(Connection {
            protocol,
            client: Client::new(protocol, channel.clone()),
        }));
        let _ = relay_stdio(channel, self.output.clone()).await;
        std::future::pending().await
    }

    /// Runs the process, and says how it ended.
    async fn supervise(&self, launch: &Launch, signals: &Signals) -> io::Result<String> {
        let environment = &launch.options.environment;
        let socket_dir = endpoint::socket_dir(environment)?;
        let guard = Guard::start(environment, socket_dir.path())
            .inspect_err(|error| {
                tracing::warn!("a provider may outlive a crash, as /bin/sh cannot be run: {error}")
            })
            .ok();
        let group = guard.as_ref().map(Guard::group);
        let end = self.run(launch, socket_dir.path(), group, signals).await;
        if let Some(guard) = guard {
            guard.dismiss().await;
        }
        end
    }

    async fn run(
        &self,
        launch: &Launch,
        socket_dir: &Path,
        group: Option<Group>,
        signals: &Signals,
    ) -> io::Result<String> {
        let mut child = launch.spawn(socket_dir, group)?;
        self.questions.process_started(group);
        let stdout = child.stdout.take().expect("it is piped");
        let stderr = tokio::spawn(
            self.output
                .clone()
                .drain(child.stderr.take().expect("it is piped")),
        );

        let mut channel = None;
        let end = tokio::select! {
            status = child.wait() => Some(match status {
                Ok(status) => format!("exited ({status})"),
                Err(error) => format!("cannot be waited for: {error}"),
            }),
            problem = self.serve(launch, socket_dir, stdout, &mut channel) => Some(problem),
            () = signals.kill.cancelled() => Some("was killed, as the run was abandoned".into()),
            () = signals.end.cancelled() => None,
        };
        let should_ask = end.is_none() && self.needs_orderly_exit.load(Ordering::Relaxed);
        let ended_in_order = match channel {
            Some(channel) if should_ask => ask_to_exit(channel, &mut child).await,
            _ => false,
        };
        let _ = child.kill().await;
        self.questions.process_ended();
        // What a provider that ended in good order left running, such as a tunnel, is left alone.
        if !ended_in_order && let Some(group) = group {
            group.signal(libc::SIGKILL);
        }
        if end.is_some() {
            let _ = timeout(OUTPUT_GRACE, stderr).await;
        }
        Ok(end.unwrap_or_else(|| "was shut down".into()))
    }

    /// Connects, then watches. Returns only with a problem.
    async fn serve(
        &self,
        launch: &Launch,
        socket_dir: &Path,
        stdout: ChildStdout,
        connected: &mut Option<Channel>,
    ) -> String {
        let (protocol, channel) = match self.handshake(launch, socket_dir, stdout).await {
            Ok(connection) => connection,
            Err(problem) => return problem,
        };
        *connected = Some(channel.clone());
        let _ = self.connection.set(Ok(Connection {
            protocol,
            client: Client::new(protocol, channel.clone()),
        }));
        tokio::spawn(relay_stdio(channel.clone(), self.output.clone()));
        // A slow call and a stuck one look the same, and a create may rightly take an hour. What
        // can be told is whether the process as a whole still answers.
        loop {
            sleep(PROBE_INTERVAL).await;
            if self
                .with_timeout(planwalk_proto::probe(channel.clone()))
                .await
                .is_none()
            {
                return format!("answered nothing for {TIMEOUT_SECONDS} seconds and was killed");
            }
        }
    }

    async fn handshake(
        &self,
        launch: &Launch,
        socket_dir: &Path,
        stdout: ChildStdout,
    ) -> Result<(Protocol, Channel), String> {
        let mut stdout = BufReader::new(stdout);
        let mut line = Vec::new();
        let read = self
            .with_timeout((&mut stdout).take(4096).read_until(b'\n', &mut line))
            .await;
        // Test libraries try again when they see the words in brackets.
        let late = || {
            format!(
                "gave no handshake within {TIMEOUT_SECONDS} seconds (timeout while waiting for plugin to start)"
            )
        };
        match read.ok_or_else(late)? {
            Ok(1..) => {}
            _ => {
                // Its exit status says more, if it has one.
                sleep(EXIT_GRACE).await;
                return Err("closed its output without a handshake".into());
            }
        }
        let line = String::from_utf8_lossy(&line);
        let mut endpoint = Endpoint::from_handshake(line.trim_end(), &launch.options.environment)
            .map_err(|problem| format!("cannot be used: {problem}"))?;
        tokio::spawn(self.output.clone().drain(stdout));
        endpoint.move_stray_socket_to(socket_dir);
        if endpoint.has_socket_outside(socket_dir) {
            self.needs_orderly_exit.store(true, Ordering::Relaxed);
        }
        let protocol = endpoint.protocol;
        let channel = self
            .with_timeout(endpoint.connect(launch.options.tls))
            .await
            .ok_or_else(|| format!("took no connection within {TIMEOUT_SECONDS} seconds"))?
            .map_err(|error| format!("cannot be reached: {error}"))?;
        Ok((protocol, channel))
    }

    /// Counts seconds one by one, so that time for which we were ourselves suspended, or a person
    /// was being asked, is not held against the provider.
    async fn with_timeout<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let mut work = pin!(work);
        let mut seconds = 0;
        while seconds < TIMEOUT_SECONDS {
            if let Ok(result) = timeout(Duration::from_secs(1), &mut work).await {
                return Some(result);
            }
            if !self.questions.is_asking() {
                seconds += 1;
            }
        }
        None
    }

    async fn explain(&self, doing: &str, status: Status) -> Diagnostic {
        let is_connection_lost = std::error::Error::source(&status).is_some()
            || matches!(
                status.code(),
                tonic::Code::Unavailable | tonic::Code::Cancelled | tonic::Code::Internal
            );
        if is_connection_lost && let Some(place) = &self.attached_at {
            let lost = format!("stopped answering at {place} ({})", status.message());
            let end = self.end.get().unwrap_or(&lost);
            return self.error(
                "Plugin did not respond",
                &format!("{end} while asked to {doing}"),
            );
        }
        if is_connection_lost && let Ok(end) = timeout(EXIT_GRACE, self.end.wait()).await {
            return self.error(
                "Plugin did not respond",
                &format!("{end} while asked to {doing}"),
            );
        }
        match status.code() {
            tonic::Code::Unimplemented => Diagnostic::error("Provider lacks a feature")
                .code(Code::Unimplemented)
                .detail(format!(
                    "Provider {} does not know how to {doing}.",
                    self.output.provider.short()
                ))
                .help("A later version of the provider may."),
            _ => self.error(
                "Provider call failed",
                &format!("failed when asked to {doing}: {}", status.message()),
            ),
        }
    }

    fn error(&self, summary: &str, predicate: &str) -> Diagnostic {
        let mut detail = format!("Provider {} {predicate}.", self.output.provider.short());
        let last = self.output.last();
        if !last.is_empty() {
            detail += &format!(" Its last output was:\n\n  {}", last.replace('\n', "\n  "));
        }
        Diagnostic::error(summary).detail(detail)
    }
}

async fn ask_to_exit(channel: Channel, child: &mut Child) -> bool {
    let exit = async {
        planwalk_proto::shut_down(channel).await;
        child.wait().await
    };
    matches!(timeout(EXIT_GRACE, exit).await, Ok(Ok(_)))
}

/// After the handshake a Go plugin's standard streams go here, and block if nobody listens.
async fn relay_stdio(channel: Channel, output: Arc<Output>) -> Result<(), Status> {
    planwalk_proto::read_output(channel, |chunk| {
        for line in String::from_utf8_lossy(chunk).lines() {
            output.accept(line);
        }
    })
    .await
}
