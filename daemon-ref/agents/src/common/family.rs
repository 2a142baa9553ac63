//! A child process and all that it starts: a process group on Unix, and a job object on Windows.

use std::io;

use process_wrap::tokio::{self as wrap, ChildWrapper, CommandWrap, KillOnDrop};
use tokio::process::Command;

pub(super) struct Family {
    members: Box<dyn ChildWrapper>,
    /// After that, its number may soon be another group's.
    is_killed: bool,
}

impl Family {
    /// Windows also ends the job if the daemon is killed.
    pub(super) fn start(command: Command) -> io::Result<Self> {
        let mut command = CommandWrap::from(command);
        command.wrap(KillOnDrop);
        #[cfg(unix)]
        command.wrap(wrap::ProcessGroup::leader());
        #[cfg(windows)]
        {
            // So that no window opens, and no Ctrl-C meant for the daemon reaches it.
            const CREATE_NO_WINDOW: u32 = 0x0800_0000;
            command.wrap(wrap::CreationFlags(CREATE_NO_WINDOW)).wrap(wrap::JobObject);
        }
        Ok(Self { members: command.spawn()?, is_killed: false })
    }

    pub(super) fn id(&self) -> Option<u32> {
        self.members.id()
    }

    /// The process that was started. A wait for the family would last as long as any member.
    pub(super) fn head(&mut self) -> &mut dyn ChildWrapper {
        self.members.inner_mut()
    }

    /// Windows has no signal for this. There the end of its input is all that an agent is told.
    pub(super) fn ask_to_stop(&self) {
        #[cfg(unix)]
        if !self.is_killed {
            let _ = self.members.signal(rustix::process::Signal::TERM.as_raw());
        }
    }

    pub(super) fn kill(&mut self) {
        if !std::mem::replace(&mut self.is_killed, true) {
            let _ = self.members.start_kill();
        }
        // It may have left its group.
        let _ = self.head().start_kill();
    }
}
