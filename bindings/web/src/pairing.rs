//! The calls of `pair` that are under way. They belong to no client.

use deckwire_core::trust::host::pair;
use deckwire_core::{Address, Error};

use crate::args::{Args, invalid};
use crate::errand::{Abilities, Errand, Turn};
use crate::json::address_json;

#[derive(Default)]
pub(crate) struct Redemptions(Vec<(usize, Errand<Result<Address, Error>>)>);

impl Redemptions {
    /// Gives the first question, which is a JSON list.
    pub(crate) fn start(&mut self, id: usize, can: Abilities, args: &str) -> Result<String, Error> {
        let mut args = Args::parse(args)?;
        let address: Address = args.text("url")?.parse()?;
        let (code, name) = (args.text("code")?, args.text("deviceName")?);
        args.finish()?;
        let errand = Errand::new(can, async move |host| pair(&host, &address, &code, &name).await);
        self.0.push((id, errand));
        self.turn(id, None)
    }

    /// Gives the next question, or the address as a JSON object.
    pub(crate) fn turn(&mut self, id: usize, answer: Option<&str>) -> Result<String, Error> {
        let found = self.0.iter_mut().find(|(it, _)| *it == id);
        match found.ok_or_else(|| invalid("That pairing has ended."))?.1.turn(answer) {
            Turn::Asks(question) => Ok(question),
            Turn::Ends(address) => {
                self.forget(id);
                address.map(|it| address_json(&it))
            }
        }
    }

    pub(crate) fn forget(&mut self, id: usize) {
        self.0.retain(|(it, _)| *it != id);
    }
}
