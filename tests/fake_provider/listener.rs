//! Listening, and printing the handshake.
//!
//! | `FAKE_TRANSPORT` | Effect |
//! |---|---|
//! | not set | a Unix socket in the directory that the engine names |
//! | `stray` | a Unix socket straight in `$TMPDIR`, as old versions of go-plugin make |
//! | `tcp` | loopback TCP |
//! | `tls` | TLS over loopback TCP |
//! | `impostor` | the same, but the handshake names another certificate |

use std::error::Error;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;
use tokio::io::copy_bidirectional;
use tokio::net::{TcpListener, TcpStream, UnixListener, UnixStream};
use tokio_rustls::TlsAcceptor;

pub(crate) async fn listen(protocol: &str) -> Result<UnixListener, Box<dyn Error>> {
    let transport = std::env::var("FAKE_TRANSPORT").unwrap_or_default();
    let directory = std::env::var(match &*transport {
        "stray" => "TMPDIR",
        _ => "PLUGIN_UNIX_SOCKET_DIR",
    })?;
    let socket = format!("{directory}/plugin{}", std::process::id());
    let listener = UnixListener::bind(&socket)?;
    if matches!(&*transport, "" | "stray") {
        println!("1|{protocol}|unix|{socket}|grpc|");
        return Ok(listener);
    }

    let (tls, certificate) = match &*transport {
        "tls" => new_tls().map(|(tls, certificate)| (Some(tls), certificate))?,
        "impostor" => (Some(new_tls()?.0), new_tls()?.1),
        _ => (None, String::new()),
    };
    let front = TcpListener::bind("127.0.0.1:0").await?;
    let address = front.local_addr()?;
    println!("1|{protocol}|tcp|{address}|grpc|{certificate}");
    tokio::spawn(async move {
        while let Ok((outer, _)) = front.accept().await {
            tokio::spawn(relay(outer, tls.clone(), socket.clone()));
        }
    });
    Ok(listener)
}

fn new_tls() -> Result<(TlsAcceptor, String), Box<dyn Error>> {
    let identity = rcgen::generate_simple_self_signed(["localhost".to_owned()])?;
    let certificate = identity.cert.der().clone();
    let announced = STANDARD_NO_PAD.encode(&certificate);
    let key = PrivatePkcs8KeyDer::from(identity.signing_key.serialize_der());
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(vec![certificate], key.into())?;
    Ok((Arc::new(config).into(), announced))
}

/// Joins one of the engine's connections to the socket that is served.
async fn relay(
    mut outer: TcpStream,
    tls: Option<TlsAcceptor>,
    socket: String,
) -> std::io::Result<(u64, u64)> {
    let mut inner = UnixStream::connect(socket).await?;
    match tls {
        Some(tls) => copy_bidirectional(&mut tls.accept(outer).await?, &mut inner).await,
        None => copy_bidirectional(&mut outer, &mut inner).await,
    }
}
