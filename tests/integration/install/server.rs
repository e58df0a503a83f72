//! A web server on loopback that gives set answers, and records what it was asked.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex};

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::support::Sandbox;

#[derive(Clone, Default)]
pub(crate) struct Answer {
    pub status: u16,
    pub header: Option<(&'static str, String)>,
    pub body: Vec<u8>,
    /// Promise more bytes than are sent.
    pub cut_short: bool,
}

impl Answer {
    pub(crate) fn ok(body: impl Into<Vec<u8>>) -> Answer {
        Answer {
            body: body.into(),
            ..Answer::status(200)
        }
    }

    pub(crate) fn json(body: serde_json::Value) -> Answer {
        Answer::ok(body.to_string()).with("Content-Type", "application/json")
    }

    pub(crate) fn status(status: u16) -> Answer {
        Answer {
            status,
            ..Answer::default()
        }
    }

    pub(crate) fn with(self, name: &'static str, value: &str) -> Answer {
        Answer {
            header: Some((name, value.to_owned())),
            ..self
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Request {
    /// With its query.
    pub target: String,
    pub authorization: Option<String>,
    pub body: Vec<u8>,
}

#[derive(Default)]
struct Shared {
    /// By path. The last answer in each list is given again and again.
    answers: Mutex<BTreeMap<String, Vec<Answer>>>,
    requests: Mutex<Vec<Request>>,
    stopped: AtomicBool,
}

pub(crate) struct Server {
    /// `127.0.0.1:PORT`
    pub host: String,
    shared: Arc<Shared>,
}

/// The test authority's certificate, and a server configuration that it vouches for.
static IDENTITY: LazyLock<(String, Arc<ServerConfig>)> = LazyLock::new(|| {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority
        .distinguished_name
        .push(DnType::CommonName, "test authority");
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let mut leaf = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
    leaf.extended_key_usages = vec![rcgen::ExtendedKeyUsagePurpose::ServerAuth];
    // macOS refuses a server certificate that lasts for years.
    let now = std::time::SystemTime::now();
    let day = std::time::Duration::from_secs(86_400);
    (leaf.not_before, leaf.not_after) = ((now - day).into(), (now + day).into());
    let chain = vec![leaf.signed_by(&key, &authority).unwrap().der().clone()];
    let config =
        ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(chain, key.serialize_der().try_into().unwrap())
            .unwrap();
    (authority.pem(), Arc::new(config))
});

impl Server {
    /// Serves HTTPS, and has the sandbox trust it.
    pub(crate) fn start(sandbox: &mut Sandbox) -> Server {
        let file = sandbox.outside("authority.pem");
        std::fs::write(&file, &IDENTITY.0).unwrap();
        sandbox.env("SSL_CERT_FILE", file);
        Server::listen(|stream, shared| {
            let mut stream =
                StreamOwned::new(ServerConnection::new(IDENTITY.1.clone()).unwrap(), stream);
            shared.answer(&mut stream)?;
            stream.conn.send_close_notify();
            stream.flush()
        })
    }

    pub(crate) fn start_plain() -> Server {
        Server::listen(|mut stream, shared| shared.answer(&mut stream))
    }

    fn listen(serve: fn(TcpStream, &Shared) -> std::io::Result<()>) -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Server {
            host: listener.local_addr().unwrap().to_string(),
            shared: Arc::default(),
        };
        let shared = server.shared.clone();
        std::thread::spawn(move || {
            for stream in listener
                .incoming()
                .flatten()
                .take_while(|_| !shared.stopped.load(Ordering::SeqCst))
            {
                let shared = shared.clone();
                std::thread::spawn(move || serve(stream, &shared));
            }
        });
        server
    }

    pub(crate) fn url(&self, path: &str) -> String {
        format!("https://{}{path}", self.host)
    }

    pub(crate) fn set(&self, path: &str, answer: Answer) {
        self.shared
            .answers
            .lock()
            .unwrap()
            .insert(path.to_owned(), vec![answer]);
    }

    /// Gives `answer` once, ahead of the path's usual one.
    pub(crate) fn set_once(&self, path: &str, answer: Answer) {
        self.shared
            .answers
            .lock()
            .unwrap()
            .get_mut(path)
            .unwrap()
            .insert(0, answer);
    }

    pub(crate) fn body(&self, path: &str) -> Vec<u8> {
        self.shared.answers.lock().unwrap()[path][0].body.clone()
    }

    /// The requests since this was last called.
    pub(crate) fn take_requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.shared.requests.lock().unwrap())
    }

    /// How many zip files were asked for since the requests were last taken.
    pub(crate) fn take_downloads(&self) -> usize {
        self.take_requests()
            .iter()
            .filter(|request| request.target.ends_with(".zip"))
            .count()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.shared.stopped.store(true, Ordering::SeqCst);
        let _ = TcpStream::connect(&self.host);
    }
}

impl Shared {
    fn answer(&self, stream: &mut (impl Read + Write)) -> std::io::Result<()> {
        let request = read_request(&mut BufReader::new(&mut *stream))?;
        let answer = match self
            .answers
            .lock()
            .unwrap()
            .get_mut(request.target.split('?').next().unwrap())
        {
            Some(answers) if answers.len() > 1 => answers.remove(0),
            Some(answers) => answers[0].clone(),
            None => Answer::status(404),
        };
        self.requests.lock().unwrap().push(request);
        let length = answer.body.len() + usize::from(answer.cut_short);
        let header = answer
            .header
            .map(|(name, value)| format!("{name}: {value}\r\n"))
            .unwrap_or_default();
        let head = format!(
            "HTTP/1.1 {} -\r\nConnection: close\r\nContent-Length: {length}\r\n{header}\r\n",
            answer.status
        );
        stream.write_all(&[head.as_bytes(), &answer.body].concat())
    }
}

fn read_request(reader: &mut impl BufRead) -> std::io::Result<Request> {
    let mut request = Request::default();
    for line in reader.by_ref().lines() {
        let line = line?;
        match line
            .split_once(' ')
            .map(|(name, rest)| (name.to_lowercase(), rest))
        {
            None => break,
            Some((_, rest)) if request.target.is_empty() => {
                request.target = rest.split(' ').next().unwrap().into()
            }
            Some((name, value)) if name == "authorization:" => {
                request.authorization = Some(value.into())
            }
            Some((name, value)) if name == "content-length:" => {
                request.body = vec![0; value.parse().unwrap()]
            }
            Some(_) => {}
        }
    }
    reader.read_exact(&mut request.body)?;
    Ok(request)
}
