//! A reader's identity, from its integration manifest (spec §7, §8).

use deckwire_protocol::text::decode;
use deckwire_protocol::{Capability, Profile};
use serde::Deserialize;

use super::ReaderIdentity;
use super::settings::invalid;
use crate::error::Error;
use crate::text::display_text_within;

/// Limit (portable readers): A manifest.
const MAX_MANIFEST_BYTES: usize = 1024 * 1024;
const USUAL_CHANNEL: &str = "stable";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a JSON object")]
struct Manifest {
    schema_version: f64,
    id: String,
    version: String,
    profiles: Vec<DeclaredProfile>,
    #[serde(default)]
    products: Vec<Product>,
}

#[derive(Deserialize)]
#[serde(expecting = "a profile")]
struct DeclaredProfile {
    id: Profile,
    capabilities: Vec<Capability>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a product")]
struct Product {
    product_id: String,
    default_profile: Profile,
    #[serde(default)]
    ota_identities: Vec<OtaIdentity>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a board and an update channel")]
struct OtaIdentity {
    board: String,
    update_channel: String,
}

impl ReaderIdentity {
    /// The identity that the text of an `agentdeck-surface.json` declares.
    ///
    /// The other arguments choose among its products, boards and channels, and must leave exactly
    /// one. A manifest that lists no board needs `board`.
    pub fn from_manifest(
        json: &str,
        product_id: Option<&str>,
        board: Option<&str>,
        update_channel: Option<&str>,
    ) -> Result<Self, Error> {
        let manifest = Manifest::read(json)?;
        let declared = manifest.profiles.iter().find(|it| it.id == Profile::PortableReader);
        let declared = declared.ok_or_else(|| {
            invalid("The manifest does not declare portable-reader/v1. Add it to its profiles.")
        })?;
        let listed = manifest.tuples(product_id, board, update_channel);
        let wanted = [product_id, board, update_channel];
        let fits = |tuple: &&[&str; 3]| {
            tuple.iter().zip(wanted).all(|(has, wanted)| wanted.is_none_or(|it| it == *has))
        };
        let [product_id, board, channel] = match listed.iter().filter(fits).collect::<Vec<_>>()[..]
        {
            [only] => *only,
            [] if listed.is_empty() => {
                return Err(invalid("The manifest lists no board for a reader. Name the board."));
            }
            [] => return Err(choose_among("none that fits", &listed)),
            _ => return Err(choose_among("several that fit", &listed)),
        };
        // A manifest's version may end in +build, which daemons refuse in a header.
        let version = manifest.version.split('+').next().unwrap_or_default();
        let known = Profile::PortableReader.capabilities();
        let capabilities = declared.capabilities.iter().filter(|it| known.contains(it));
        let identity = Self {
            capabilities: Some(capabilities.cloned().collect()),
            ..Self::new(&manifest.id, version, product_id, board, channel)
        };
        identity.validate().map(|()| identity)
    }
}

impl Manifest {
    fn read(json: &str) -> Result<Self, Error> {
        if json.len() > MAX_MANIFEST_BYTES {
            return Err(invalid("The manifest is over 1 MiB. Give an agentdeck-surface.json."));
        }
        let manifest: Self =
            serde_json::from_str(&decode(json.as_bytes()).text).map_err(|error| {
                let cause = display_text_within(&error.to_string(), 200);
                invalid(format!(
                    "The manifest cannot be read: {cause}. `deckwire-conform manifest` checks one."
                ))
            })?;
        if manifest.schema_version != 1.0 {
            return Err(invalid("The manifest's schemaVersion is not 1. Give one of version 1."));
        }
        Ok(manifest)
    }

    /// Each product, board and channel that a reader of this manifest may claim.
    fn tuples<'a>(
        &'a self,
        product_id: Option<&str>,
        board: Option<&'a str>,
        channel: Option<&'a str>,
    ) -> Vec<[&'a str; 3]> {
        let unlisted = |id| board.map(|board| [id, board, channel.unwrap_or(USUAL_CHANNEL)]);
        if self.products.is_empty() {
            return unlisted(self.id.as_str()).into_iter().collect();
        }
        let is_reader = |product: &Product| product.default_profile == Profile::PortableReader;
        let has_reader = self.products.iter().any(is_reader);
        let mut tuples = Vec::new();
        for product in &self.products {
            let id = product.product_id.as_str();
            if has_reader && !is_reader(product) && product_id != Some(id) {
                continue;
            }
            let listed = product.ota_identities.iter();
            tuples.extend(listed.map(|ota| [id, ota.board.as_str(), ota.update_channel.as_str()]));
            tuples.extend(unlisted(id).filter(|_| product.ota_identities.is_empty()));
        }
        tuples
    }
}

fn choose_among(problem: &str, listed: &[[&str; 3]]) -> Error {
    let names: Vec<_> = listed.iter().map(|tuple| tuple.join(" ")).collect();
    invalid(format!(
        "Of the manifest's identities there are {problem}. Name the product, board and update \
         channel of one: {}.",
        display_text_within(&names.join(", "), 600)
    ))
}
