use std::fs;
use std::path::{Path, PathBuf};

use planwalk_ui::app::settings::Sources;
use planwalk_ui::app::{Action, Settings};
use planwalk_ui::role::Role;
use ratatui::style::Color;

fn sample() -> Sources {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/config-1.toml");
    Sources {
        file: Some(file),
        ..Sources::default()
    }
}

fn write(name: &str, text: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::write(&path, text).unwrap();
    path
}

#[test]
fn version_1_files_still_open() {
    let settings = Settings::load(&sample()).unwrap();
    assert!(settings.mouse && settings.silent);
    assert_eq!(settings.keymap.label(Action::Approve), "A");
    assert_eq!(settings.theme.style(Role::Destroy).bg, Some(Color::Red));
}

#[test]
fn the_flag_and_no_color_win_over_the_file() {
    let destroy = |sources| Settings::load(&sources).unwrap().theme.style(Role::Destroy);
    assert_eq!(
        destroy(Sources {
            theme: Some("dark".into()),
            ..sample()
        })
        .bg,
        None
    );
    assert_eq!(
        destroy(Sources {
            no_color: true,
            ..sample()
        })
        .fg,
        None
    );
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let file = Some(write(
        "windows.toml",
        "\u{feff}mouse = true\r\n[keys]\r\nquit = [\"Q\"]",
    ));
    let settings = Settings::load(&Sources {
        file,
        ..Sources::default()
    })
    .unwrap();
    assert!(settings.mouse && settings.keymap.label(Action::Quit) == "Q");
}

#[test]
fn a_bad_file_is_refused_with_its_line() {
    write("bad-theme.toml", "[styles]\n\ncreate = \"bold grene\"");
    let cases = [
        ("\ntheme = \"solar\"", "bad.toml, line 2: no built-in theme"),
        (
            "theme = \"bad-theme.toml\"",
            "bad-theme.toml, line 3: \"grene\" is not a colour",
        ),
        (
            "[keys]\nquit = [\"q\"]\njump = [\"j\"]",
            "line 3: unknown variant `jump`",
        ),
        (
            "[keys]\nquit = [\"ctrl-\"]",
            "line 2: \"ctrl-\" is not a key",
        ),
        (
            "[keys]\nup = [\"z\"]\ndown = [\"z\"]",
            "line 3: the key z is bound twice",
        ),
        (
            "[keys]\nquit = [\"ctrl-c\"]",
            "line 2: ctrl-c always interrupts",
        ),
        ("version = 2", "line 1: this release reads version 1"),
    ];
    for (text, expected) in cases {
        let sources = Sources {
            file: Some(write("bad.toml", text)),
            ..Sources::default()
        };
        let message = Settings::load(&sources).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
