//! Opens a TCP connection through an HTTP or SOCKS5 proxy.

use std::io::{Error, Result};

use base64::Engine;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

pub(super) enum Scheme {
    Http,
    Socks5,
}

pub(super) struct Proxy<'a> {
    pub scheme: Scheme,
    pub host: &'a str,
    pub port: u16,
    pub login: Option<(&'a str, &'a str)>,
}

impl Proxy<'_> {
    pub(super) async fn connect(&self, host: &str, port: u16) -> Result<TcpStream> {
        let mut stream = TcpStream::connect((self.host, self.port)).await?;
        match self.scheme {
            Scheme::Http => self.ask_http(&mut stream, host, port).await?,
            Scheme::Socks5 => self.ask_socks(&mut stream, host, port).await?,
        }
        Ok(stream)
    }

    async fn ask_http(&self, stream: &mut TcpStream, host: &str, port: u16) -> Result<()> {
        if host.contains(|c: char| c.is_whitespace() || c.is_control()) {
            return Err(Error::other("the host name holds white space"));
        }
        let target = if host.contains(':') {
            format!("[{host}]:{port}")
        } else {
            format!("{host}:{port}")
        };
        let mut request = format!("CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n");
        if let Some((user, password)) = self.login {
            let login =
                base64::engine::general_purpose::STANDARD.encode(format!("{user}:{password}"));
            request += &format!("Proxy-Authorization: Basic {login}\r\n");
        }
        stream.write_all((request + "\r\n").as_bytes()).await?;
        // One byte at a time: the SSH server speaks first, straight after the proxy's answer.
        let mut answer = Vec::new();
        while !answer.ends_with(b"\r\n\r\n") && answer.len() < 16 * 1024 {
            answer.push(stream.read_u8().await?);
        }
        match String::from_utf8_lossy(&answer).split_whitespace().nth(1) {
            Some("200") => Ok(()),
            status => Err(Error::other(format!(
                "the proxy answered {}",
                status.unwrap_or("nothing")
            ))),
        }
    }

    /// RFC 1928, with the login of RFC 1929.
    async fn ask_socks(&self, stream: &mut TcpStream, host: &str, port: u16) -> Result<()> {
        let counted = |text: &str| match u8::try_from(text.len()) {
            Ok(length) => Ok([&[length], text.as_bytes()].concat()),
            Err(_) => Err(Error::other("a name or password is too long for SOCKS5")),
        };
        stream
            .write_all(if self.login.is_some() {
                &[5, 2, 0, 2]
            } else {
                &[5, 1, 0]
            })
            .await?;
        let admitted = match (stream.read_u16().await?, self.login) {
            (0x0500, _) => true,
            (0x0502, Some((user, password))) => {
                stream
                    .write_all(&[vec![1], counted(user)?, counted(password)?].concat())
                    .await?;
                stream.read_u16().await? & 0xff == 0
            }
            _ => false,
        };
        if !admitted {
            return Err(Error::other("the proxy refused the login"));
        }
        let request = [
            vec![5, 1, 0, 3],
            counted(host)?,
            port.to_be_bytes().to_vec(),
        ];
        stream.write_all(&request.concat()).await?;
        let address_length = match stream.read_u32().await?.to_be_bytes() {
            [5, 0, _, 1] => 4,
            [5, 0, _, 4] => 16,
            [5, 0, _, 3] => usize::from(stream.read_u8().await?),
            [_, code, ..] => {
                return Err(Error::other(format!("the proxy answered with code {code}")));
            }
        };
        stream
            .read_exact(&mut vec![0; address_length + 2])
            .await
            .map(drop)
    }
}
