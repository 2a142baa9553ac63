//! Exit statuses, and how a failure is reported.

use std::io::{self, Write};
use std::process::ExitCode;

use deckwire::{ErrorKind, display_text};
use deckwire_protocol::Token;

pub(crate) const HELP: &str = "\
Exit status:
  0  done
  1  another failure
  2  wrong usage
  3  refused or overtaken, with no effect
  4  the daemon is unreachable or incompatible
  5  the daemon refused the token
  6  sent or asked, but not confirmed in time";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    Failed = 1,
    Usage = 2,
    Refused = 3,
    Unreachable = 4,
    Unauthorized = 5,
    Unconfirmed = 6,
}

/// Why a command ended early.
#[derive(Debug)]
pub(crate) struct Failure {
    pub(crate) exit: Exit,
    pub(crate) code: Option<String>,
    pub(crate) message: String,
}

/// What every command returns.
pub(crate) type Done<T = ()> = Result<T, Failure>;

impl Failure {
    pub(crate) fn new(exit: Exit, message: impl Into<String>) -> Self {
        Self { exit, code: None, message: message.into() }
    }
}

impl From<deckwire::Error> for Failure {
    fn from(error: deckwire::Error) -> Self {
        let exit = match error.kind() {
            ErrorKind::Refused => Exit::Refused,
            ErrorKind::Invalid => Exit::Usage,
            ErrorKind::Unreachable => Exit::Unreachable,
            ErrorKind::Unauthorized => Exit::Unauthorized,
            ErrorKind::Unconfirmed => Exit::Unconfirmed,
            _ => Exit::Failed,
        };
        Self { exit, code: Some(error.code().to_string()), message: error.to_string() }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::new(Exit::Failed, error.to_string())
    }
}

/// Ends the process, with the help or with the mistake in its arguments.
pub(crate) fn misused(error: &clap::Error) -> ! {
    let (said, masked) = (error.to_string(), without_tokens(&error.to_string()));
    if said == masked {
        error.exit();
    }
    let _ = write!(io::stderr(), "{masked}");
    std::process::exit(Exit::Usage as i32)
}

/// A pairing URL or a token in the wrong place is quoted as a bad argument, file or id.
fn without_tokens(text: &str) -> String {
    std::env::args_os().fold(text.to_owned(), |text, argument| {
        let argument = argument.to_string_lossy();
        let is_token =
            |word: &&str| word.len() == 32 && word.bytes().all(|it| it.is_ascii_hexdigit());
        let bare = argument.split(|c: char| !c.is_alphanumeric()).find(is_token);
        match (argument.split_once("token="), bare) {
            (Some((_, token)), _) if !token.is_empty() => {
                text.replace(&format!("token={token}"), "token=[redacted]")
            }
            (_, Some(token)) if Token::new(&argument).expose().eq_ignore_ascii_case(token) => {
                text.replace(token, "[redacted]")
            }
            _ => text,
        }
    })
}

pub(crate) fn conclude(done: Done) -> ExitCode {
    let Err(Failure { exit, code, message }) = done else { return ExitCode::SUCCESS };
    // Line by line, so that a message keeps its lines and still carries no escape.
    let lines: Vec<_> = without_tokens(&message).lines().map(display_text).collect();
    let code = code.map(|code| format!(" [{}]", display_text(&code))).unwrap_or_default();
    let _ = writeln!(io::stderr(), "deckwire: {}{code}", lines.join("\n"));
    ExitCode::from(exit as u8)
}
