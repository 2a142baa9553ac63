//! What stands for Glance Frames in a build that cannot draw them.

use deckwire_protocol::Capability;

use super::caller::Caller;
use super::refusal::Refusal;

pub(super) fn boards() -> Vec<&'static str> {
    Vec::new()
}

pub(super) async fn glance_frame(caller: Caller) -> Result<(), Refusal> {
    caller.identity(&Capability::GlanceRead)?;
    let message =
        "This daemon was built without Glance Frames. Build it with the feature `frames`.";
    Err(Refusal::new(501, "frames_not_built", message))
}
