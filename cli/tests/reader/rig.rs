use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

use crate::served::{DECKWIRE, Process, Served, run, within};

pub(crate) const SERVE: &str = "--scenario shop.toml";

/// A daemon with one idle session, `shop`, and a reader that has synced with it once.
pub(crate) struct Rig {
    pub(crate) daemon: Option<Served>,
    home: TempDir,
}

impl Rig {
    pub(crate) fn new(flags: &str) -> Self {
        let home = TempDir::new().unwrap();
        std::fs::write(home.path().join("shop.toml"), "[[session]]\nproject = 'shop'").unwrap();
        let daemon = Some(Served::start(home.path(), &format!("{SERVE} {flags}")));
        let rig = Self { daemon, home };
        rig.ok("sync");
        rig
    }

    pub(crate) fn home(&self) -> &Path {
        self.home.path()
    }

    /// `deckwire reader`, with arguments that hold no spaces.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = within(self.home(), Command::new(DECKWIRE));
        command.args(["reader", "--store", "store"]).args(arguments.split(' '));
        command
    }

    pub(crate) fn run(&self, arguments: &str) -> (i32, String) {
        run(self.home(), &format!("reader {arguments} --store store"))
    }

    #[track_caller]
    pub(crate) fn ok(&self, arguments: &str) -> String {
        let (status, printed) = self.run(arguments);
        assert_eq!(status, 0, "{printed}");
        printed
    }

    pub(crate) fn show(&self) -> Value {
        serde_json::from_str(&self.ok("show --json")).unwrap()
    }

    /// Has `shop` ask, and waits until the daemon's feed has the question.
    pub(crate) fn ask(&self, question: &str, options: &[&str]) -> Process {
        let mut ask = within(self.home(), Command::new(DECKWIRE));
        ask.args(["ask", "shop", question]).args(options.iter().flat_map(|it| ["--option", it]));
        let asking = Process(ask.stdout(Stdio::piped()).spawn().unwrap());
        self.wait_for_question(question.into());
        asking
    }

    pub(crate) fn wait_for_question(&self, question: Value) {
        let started = Instant::now();
        while self.daemon.as_ref().unwrap().get("/feed")["cards"][0]["session"]["question"]
            != question
        {
            assert!(started.elapsed() < Duration::from_secs(120), "{question} never shows");
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    /// What each decision that the daemon applied said, in order.
    pub(crate) fn effects(&self) -> Vec<String> {
        let effects = deckwire_daemon::outbox_effects(self.home()).unwrap();
        effects.into_iter().map(|effect| effect.detail).collect()
    }
}

/// One text field of each item of an array.
pub(crate) fn each(items: &Value, field: &str) -> Vec<String> {
    items.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap().to_owned()).collect()
}
