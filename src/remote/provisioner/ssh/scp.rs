//! Uploads by the scp protocol, which needs only the `scp` program on the other side.

use std::io::{Error, ErrorKind, Result};
use std::path::PathBuf;

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};

use super::SshConnection;
use crate::provisioner::Transcript;

/// One step of an upload.
pub(in crate::provisioner) enum Item {
    Text {
        name: &'static str,
        mode: u32,
        contents: Vec<u8>,
    },
    File {
        name: String,
        path: PathBuf,
    },
    Enter {
        name: String,
    },
    Leave,
}

impl SshConnection {
    /// `flags` are the receiving scp's, each with a space before it.
    pub(in crate::provisioner) async fn upload(
        &self,
        destination: &str,
        flags: &str,
        items: &[Item],
        transcript: &Transcript<'_>,
    ) -> std::result::Result<(), String> {
        let command = format!("scp{flags} -t {}", self.quote(destination)?);
        self.send(command, items).await.map_err(|error| {
            let cause = match error.kind() {
                ErrorKind::UnexpectedEof => {
                    "the other side hung up; check that scp is installed there".to_owned()
                }
                _ => transcript.quote(error.to_string().trim()),
            };
            format!(
                "Cannot upload to {}: {cause}.",
                transcript.quote(destination)
            )
        })
    }

    async fn send(&self, command: String, items: &[Item]) -> Result<()> {
        let channel = self
            .target
            .channel_open_session()
            .await
            .map_err(Error::other)?;
        channel.exec(false, command).await.map_err(Error::other)?;
        let mut receiver = Receiver(BufReader::new(channel.into_stream()));
        receiver.acknowledgement().await?;
        for item in items {
            match item {
                Item::Text {
                    name,
                    mode,
                    contents,
                } => {
                    receiver
                        .file(name, *mode, contents.len() as u64, &contents[..])
                        .await?;
                }
                Item::File { name, path } => {
                    let file = tokio::fs::File::open(path).await?;
                    receiver
                        .file(name, 0o644, file.metadata().await?.len(), file)
                        .await?;
                }
                Item::Enter { name } => receiver.record(&format!("D0755 0 {name}")).await?,
                Item::Leave => receiver.record("E").await?,
            }
        }
        // Once scp has exited its files are closed, and so can be executed.
        receiver.0.shutdown().await?;
        receiver.0.read_to_end(&mut Vec::new()).await.map(drop)
    }
}

struct Receiver(BufReader<russh::ChannelStream<russh::client::Msg>>);

impl Receiver {
    async fn record(&mut self, line: &str) -> Result<()> {
        if line.contains('\n') {
            return Err(Error::other("a file name holds a line break"));
        }
        self.0.write_all(format!("{line}\n").as_bytes()).await?;
        self.acknowledgement().await
    }

    async fn file(
        &mut self,
        name: &str,
        mode: u32,
        size: u64,
        contents: impl AsyncRead + Unpin,
    ) -> Result<()> {
        self.record(&format!("C{mode:04o} {size} {name}")).await?;
        let mut contents = BufReader::with_capacity(256 * 1024, contents.take(size));
        if tokio::io::copy_buf(&mut contents, &mut self.0).await? != size {
            return Err(Error::other(format!(
                "{name} shrank while it was being sent"
            )));
        }
        self.0.write_all(&[0]).await?;
        self.acknowledgement().await
    }

    /// A zero byte, or 1 or 2 and a message. Anything else was printed by a login script.
    async fn acknowledgement(&mut self) -> Result<()> {
        let mut message = match self.0.read_u8().await? {
            0 => return Ok(()),
            1 | 2 => Vec::new(),
            other => vec![other],
        };
        (&mut self.0)
            .take(4096)
            .read_until(b'\n', &mut message)
            .await?;
        Err(Error::other(String::from_utf8_lossy(&message)))
    }
}
