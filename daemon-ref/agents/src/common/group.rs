//! A child process and all that it starts: a process group on Unix.

use std::io;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};

type Pipes = (Option<ChildStdin>, Option<ChildStdout>, Option<ChildStderr>);

pub(super) struct Family {
    child: Child,
    group: Option<Pid>,
}

impl Family {
    pub(super) fn start(mut command: Command) -> io::Result<(Self, Pipes)> {
        let mut child = command.process_group(0).kill_on_drop(true).spawn()?;
        let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let group = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
        Ok((Self { child, group }, pipes))
    }

    pub(super) fn id(&self) -> Option<u32> {
        self.child.id()
    }

    /// The process that was started.
    pub(super) fn head(&mut self) -> &mut Child {
        &mut self.child
    }

    pub(super) fn ask_to_stop(&self) {
        self.signal(Signal::TERM);
    }

    pub(super) fn kill(&mut self) {
        self.signal(Signal::KILL);
        // The number may soon be another group's.
        self.group = None;
        let _ = self.child.start_kill();
    }

    fn signal(&self, signal: Signal) {
        if let Some(group) = self.group {
            let _ = kill_process_group(group, signal);
        }
    }
}
