//! The address to dial, from the options, the environment and the local daemon's folder.

use std::path::PathBuf;

use deckwire_core::trust::local::{Place, as_owner, find, from_environment, usual_places};
use deckwire_core::{Address, Error};
use deckwire_protocol::local::HOME_VARIABLE;

use crate::errand::{JavaScript, text};

/// What a caller has said of its daemon.
#[derive(Clone, Default)]
pub(crate) struct Wanted {
    /// With none, the local daemon is meant.
    pub(crate) address: Option<Address>,
    /// The caller's token for the local daemon.
    pub(crate) token: Option<String>,
    pub(crate) data_dir: Option<String>,
    pub(crate) ignores_environment: bool,
}

/// The address of the daemon that is wanted, with the token that is meant for it.
pub(crate) async fn locate(host: &JavaScript, wanted: Wanted) -> Result<Address, Error> {
    let Wanted { mut address, token, data_dir, ignores_environment } = wanted;
    if let Some(address) = address.take_if(|it| it.token().is_some()) {
        return Ok(address);
    }
    let surroundings = host.ask(r#"["surroundings"]"#.into()).await;
    let part = |name| text(&surroundings, name).filter(|value| !value.trim().is_empty());
    let mut token = token.filter(|_| address.is_none());
    if !ignores_environment {
        let is_named = address.is_some() || data_dir.is_some();
        let (url, set) =
            from_environment(is_named, part("DECKWIRE_URL"), part("DECKWIRE_TOKEN"), str::parse);
        (address, token) = (url.transpose()?.or(address), token.or(set));
    }
    let named = data_dir.or(part(HOME_VARIABLE)).map(PathBuf::from);
    let places = usual_places(named, part("home").map(PathBuf::from), false);
    let address = match (address, places.first()) {
        (None, _) => find(host, &places).await?.address,
        (Some(it), Some(Place::Folder(own))) if token.is_none() => {
            as_owner(host, &it, own).await.unwrap_or(it)
        }
        (Some(it), _) => it,
    };
    Ok(if token.is_some() { address.with_token(token.as_deref()) } else { address })
}
