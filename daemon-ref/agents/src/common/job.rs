//! A child process and all that it starts: a job object on Windows.

use std::io;

use process_wrap::tokio::{ChildWrapper, CommandWrap, CreationFlags, JobObject, KillOnDrop};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};

type Pipes = (Option<ChildStdin>, Option<ChildStdout>, Option<ChildStderr>);

/// A hidden console of its own, so that no window opens and no Ctrl-C meant for the daemon reaches it.
const CREATE_NO_WINDOW: u32 = 0x0800_0000;

pub(super) struct Family(Box<dyn ChildWrapper>);

impl Family {
    /// The system ends the job when this is dropped, and also if the daemon is killed.
    pub(super) fn start(command: Command) -> io::Result<(Self, Pipes)> {
        let mut command = CommandWrap::from(command);
        command.wrap(CreationFlags(CREATE_NO_WINDOW)).wrap(KillOnDrop).wrap(JobObject);
        let mut job = command.spawn()?;
        let pipes = (job.stdin().take(), job.stdout().take(), job.stderr().take());
        Ok((Self(job), pipes))
    }

    pub(super) fn id(&self) -> Option<u32> {
        self.0.id()
    }

    /// The process that was started. A wait for the job would last as long as any of its members.
    pub(super) fn head(&mut self) -> &mut dyn ChildWrapper {
        self.0.inner_mut()
    }

    /// Windows has no signal for this. The end of its input is all that an agent is told.
    pub(super) fn ask_to_stop(&self) {}

    pub(super) fn kill(&mut self) {
        let _ = self.0.start_kill();
    }
}
