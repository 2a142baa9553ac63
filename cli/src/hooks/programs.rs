//! Finding Claude Code on this machine, and the shell that it uses.

use std::path::{Path, PathBuf};

use tokio::process::Command;

use super::dialect::Dialect;

pub(super) fn dialect() -> Dialect {
    match cfg!(windows) {
        true if git_bash().is_some() => Dialect::GitBash,
        true => Dialect::PowerShell,
        false => Dialect::Posix,
    }
}

/// Runs `script` as Claude would.
pub(super) fn shell(script: &str) -> Command {
    let posix = if cfg!(windows) { git_bash() } else { Some("/bin/sh".into()) };
    let (program, flags): (_, &[_]) = match posix {
        Some(program) => (program, &["-c"]),
        None => (
            find("pwsh").unwrap_or_else(|| "powershell.exe".into()),
            &["-NoProfile", "-NonInteractive", "-Command"],
        ),
    };
    let mut command = Command::new(program);
    command.args(flags).arg(script);
    command
}

/// The program that a person would start by this name. On Windows, npm's are `.cmd` files.
pub(super) fn find(name: &str) -> Option<PathBuf> {
    #[cfg(windows)]
    return which::which(name).ok();
    #[cfg(not(windows))]
    Some(name.into())
}

/// Not the `bash` on the PATH, which may be that of WSL.
fn git_bash() -> Option<PathBuf> {
    let variable = |name| std::env::var_os(name).map(PathBuf::from);
    let git = find("git").unwrap_or_default();
    // It is in Git's `cmd`, or in `mingw64\bin`.
    let homes = git.ancestors().skip(2).take(2).map(Path::to_owned);
    let homes = homes.chain(variable("ProgramFiles").map(|programs| programs.join("Git")));
    let places = homes.map(|home| home.join("bin").join("bash.exe"));
    variable("CLAUDE_CODE_GIT_BASH_PATH").into_iter().chain(places).find(|bash| bash.is_file())
}
