//! What a fault's switch does to a socket that is open already.

use deckwire_protocol::CLOSE_UNAUTHORIZED;
use deckwire_world::{Fault, Snapshot};

use super::Connection;
use crate::live::socket::Gone;

/// A surface meets these only as it connects, so it is made to connect again.
const AT_THE_HANDSHAKE: [(Fault, &str); 2] = [
    (Fault::StallHandshake, "it was cut, to meet the fault stall-handshake"),
    (Fault::Refuse401, "it was cut, to meet the fault refuse-401"),
];
const AT_THE_OFFER: [(Fault, &str); 3] = [
    (Fault::NoWelcome, "it was cut, to meet the fault no-welcome"),
    (Fault::RejectOffer, "it was cut, to meet the fault reject-offer"),
    (Fault::LateWelcome, "it was cut, to meet the fault late-welcome"),
];

impl Connection {
    pub(super) async fn meet_switches(&mut self) -> Result<(), Gone> {
        let now = self.switches.faults;
        let before = std::mem::replace(&mut self.faults_met, now);
        let is_flipped = |fault| now.has(fault) != before.has(fault);
        let mut cutting =
            AT_THE_HANDSHAKE.iter().chain(AT_THE_OFFER.iter().filter(|_| self.has_offered));
        if let Some(&(_, why)) = cutting.find(|&&(fault, _)| is_flipped(fault) && now.has(fault)) {
            return Err(self.end(why));
        }
        if now.has(Fault::Refuse4001) {
            self.ending = "the fault refuse-4001 closed it";
            return Err(self.socket.close(Some((CLOSE_UNAUTHORIZED, "Unauthorized"))).await);
        }
        if let Some(answer) = self.withheld.take_if(|_| !now.has(Fault::NoWelcome)) {
            self.answer_offer(None, *answer).await?;
        }
        if self.opening.is_empty() && (is_flipped(Fault::OddFields) || is_flipped(Fault::HalfEmoji))
        {
            self.send_snapshot(Snapshot::Roster).await?;
        }
        Ok(())
    }
}
