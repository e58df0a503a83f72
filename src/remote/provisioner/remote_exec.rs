//! `remote-exec`: uploads scripts to another machine and runs them.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use planwalk_lang::system::Environment;

use super::ssh::{self, Item, Settings, SshConnection};
use super::{Arguments, Transcript};

/// The script may have restarted the machine, in which case the clean-up would never be answered.
const CLEAN_UP_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) fn run(
    config: Arguments<'_>,
    connection: Arguments<'_>,
    environment: &Environment,
    transcript: &mut Transcript<'_>,
    cancelled: &AtomicBool,
) -> Result<(), String> {
    let settings = Settings::read(connection, environment)?;
    let scripts = read_scripts(config, environment, transcript)?;
    ssh::block_on(cancelled, async {
        let session = SshConnection::open(&settings, transcript).await?;
        let mut result = Ok(());
        for script in scripts {
            result = run_script(&session, &settings, script, transcript).await;
            if result.is_err() {
                break;
            }
        }
        session.close().await;
        result
    })
}

fn read_scripts(
    config: Arguments<'_>,
    environment: &Environment,
    transcript: &Transcript<'_>,
) -> Result<Vec<Vec<u8>>, String> {
    if config.get("inline").is_some() {
        return Ok(vec![
            (config.texts("inline")?.join("\n") + "\n").into_bytes(),
        ]);
    }
    let paths = config
        .text("script")
        .into_iter()
        .chain(config.texts("scripts")?);
    let read = |path| {
        std::fs::read(environment.path(path)).map_err(|error| {
            format!(
                "Cannot read the script {}: {error}.",
                transcript.quote(path)
            )
        })
    };
    paths.map(read).collect()
}

async fn run_script(
    session: &SshConnection,
    settings: &Settings<'_>,
    mut script: Vec<u8>,
    transcript: &mut Transcript<'_>,
) -> Result<(), String> {
    let path = settings
        .script_path
        .replace("%RAND%", &rand::random::<u32>().to_string());
    if !settings.windows && !script.starts_with(b"#!") {
        script.splice(..0, *b"#!/bin/sh\n");
    }
    let item = |contents| {
        [Item::Text {
            name: "script",
            mode: 0o700,
            contents,
        }]
    };
    session.upload(&path, "", &item(script), transcript).await?;

    let quoted = session.quote(&path)?;
    let command = if settings.windows {
        quoted.clone()
    } else {
        format!("chmod u+x {quoted} && {quoted}")
    };
    let status = session.execute(&command, transcript).await;

    // The script may hold secrets, so it goes whether it succeeded or not.
    let clean_up = async {
        if settings.windows {
            session
                .upload(&path, "", &item(Vec::new()), transcript)
                .await
        } else {
            session
                .execute(&format!("rm -f {quoted}"), transcript)
                .await
                .map(drop)
        }
    };
    if !matches!(
        tokio::time::timeout(CLEAN_UP_TIMEOUT, clean_up).await,
        Ok(Ok(()))
    ) {
        transcript.note("The script could not be removed from the remote machine.");
    }
    match status? {
        0 => Ok(()),
        status => Err(format!("The script exited with status {status}.")),
    }
}
