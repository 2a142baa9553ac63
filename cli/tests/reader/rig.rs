use std::process::Command;

use serde_json::Value;

use crate::kit::{DECKWIRE, Home, Process, Served, eventually};

pub(crate) const SERVE: &str = "--scenario shop.toml";

/// A daemon with one idle session, `shop`, and a reader that has synced with it once.
pub(crate) struct Rig {
    pub(crate) daemon: Option<Served>,
    pub(crate) home: Home,
}

impl Rig {
    pub(crate) fn new(flags: &str) -> Self {
        let home = Home::new();
        std::fs::write(home.file("shop.toml"), "[[session]]\nproject = 'shop'").unwrap();
        let daemon = Some(home.serve(&format!("{SERVE} {flags}")));
        let rig = Self { daemon, home };
        rig.ok("sync");
        rig
    }

    /// `deckwire reader`, with arguments that hold no spaces.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = self.home.program(DECKWIRE);
        command.args(["reader", "--store", "store"]).args(arguments.split(' '));
        command
    }

    pub(crate) fn run(&self, arguments: &str) -> (i32, String) {
        self.home.say(&format!("reader {arguments} --store store"))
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
        let mut ask = self.home.program(DECKWIRE);
        ask.args(["ask", "shop", question]).args(options.iter().flat_map(|it| ["--option", it]));
        let asking = Process::start(&mut ask);
        self.wait_for_question(question.into());
        asking
    }

    pub(crate) fn wait_for_question(&self, question: Value) {
        let daemon = self.daemon.as_ref().unwrap();
        eventually(|| {
            (daemon.get("/feed")["cards"][0]["session"]["question"] == question).then_some(())
        });
    }

    /// What each decision that the daemon applied said, in order.
    pub(crate) fn effects(&self) -> Vec<String> {
        let effects = deckwire_daemon::outbox_effects(self.home.path()).unwrap();
        effects.into_iter().map(|effect| effect.detail).collect()
    }
}

/// One text field of each item of an array.
pub(crate) fn each(items: &Value, field: &str) -> Vec<String> {
    items.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap().to_owned()).collect()
}
