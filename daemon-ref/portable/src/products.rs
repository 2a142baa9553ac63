//! The products that may identify themselves, and the firmware targets of each (spec §7, §8).

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};

use deckwire_protocol::Profile;
use deckwire_protocol::limits::{MAX_ID_LEN, MAX_VERSION_LEN, is_identity_token};
use deckwire_protocol::portable::MAX_CHANNEL_LEN;
use deckwire_world::Error;
use serde::{Deserialize, Serialize};

use super::files::{read_json, whole};
use super::refusal::Refusal;

pub(super) const POCKET: &str = "io.pocketdaily.reader";
pub(super) const POCKET_BOARDS: [&str; 2] = ["xteink_x3", "xteink_x4"];
const DASHBOARD: &str = "dev.agentdeck.dashboard-firmware";
const DASHBOARD_BOARDS: [&str; 12] = [
    "86box",
    "esp32_c6_147",
    "ips_10",
    "ips_35",
    "lilygo_epd47",
    "nm_epd_420",
    "round_amoled",
    "t_display_pro",
    "t_embed",
    "trmnl_75",
    "ttgo_t_display",
    "ulanzi_tc001",
];
const STABLE: &str = "stable";

/// Units that were flashed before their board was renamed still report its old name.
pub(super) fn present_name(board: &str) -> &str {
    if board == "inkdeck" { "trmnl_75" } else { board }
}

/// What a firmware image is for. All three parts must match (spec §7).
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct UpdateTarget {
    /// The product line.
    pub product_id: String,
    /// The hardware.
    pub board: String,
    /// The release stream.
    pub update_channel: String,
}

impl UpdateTarget {
    pub(super) fn new(product_id: &str, board: &str, update_channel: &str) -> Self {
        Self {
            product_id: product_id.to_owned(),
            board: board.to_owned(),
            update_channel: update_channel.to_owned(),
        }
    }

    /// The target of firmware that predates product ids (spec §7, rule 6).
    pub(super) fn legacy(board: &str) -> Self {
        Self::new(DASHBOARD, present_name(board), STABLE)
    }

    /// The one target that an integration manifest declares for `board`.
    ///
    /// A product id or a channel narrows the choice. No match, or more than one, is an error.
    pub fn from_manifest(
        manifest: &Path,
        board: &str,
        product_id: Option<&str>,
        update_channel: Option<&str>,
    ) -> Result<Self, Error> {
        let declared: Vec<Self> =
            Manifest::read(manifest)?.products.iter().flat_map(Product::targets).collect();
        let mut matching: Vec<&Self> = declared.iter().filter(|it| it.board == board).collect();
        matching.retain(|it| product_id.is_none_or(|id| id == it.product_id));
        matching.retain(|it| update_channel.is_none_or(|channel| channel == it.update_channel));
        let problem = match matching[..] {
            [only] => return Ok(only.clone()),
            [] => format!("none of its OTA identities matches; it has {}", list(&declared)),
            _ => format!(
                "it has several OTA identities for this board ({}); name a product or a channel",
                list(matching)
            ),
        };
        Err(unusable(manifest, &problem))
    }

    pub(super) fn check_spelling(&self) -> Result<(), Refusal> {
        check_token("The product id", &self.product_id, MAX_ID_LEN)?;
        check_token("The board", &self.board, MAX_VERSION_LEN)?;
        check_token("The update channel", &self.update_channel, MAX_CHANNEL_LEN)
    }
}

impl fmt::Display for UpdateTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}/{}", self.product_id, self.board, self.update_channel)
    }
}

pub(super) fn check_token(name: &str, value: &str, max_len: usize) -> Result<(), Refusal> {
    if is_identity_token(value, max_len) {
        return Ok(());
    }
    let message = format!(
        "{name} must be 1 to {max_len} letters, digits, dots, dashes or underscores, \
         starting with a letter or digit."
    );
    Err(Refusal::new(400, "surface_identity_invalid", message))
}

fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    if items.is_empty() { "none".to_owned() } else { items.join(", ") }
}

fn unusable(manifest: &Path, problem: &str) -> Error {
    Error::Invalid(format!("cannot use the manifest {}: {problem}", manifest.display()))
}

/// The parts of a manifest that a daemon acts on. `deckwire-conform manifest` checks the rest.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an integration manifest")]
struct Manifest {
    #[serde(deserialize_with = "whole")]
    schema_version: u32,
    id: Option<String>,
    profiles: Vec<DeclaredProfile>,
    #[serde(default)]
    products: Vec<Product>,
}

#[derive(Deserialize)]
struct DeclaredProfile {
    id: Profile,
}

/// Closed, because a misspelt `otaIdentities` would otherwise admit every board.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Product {
    product_id: String,
    #[serde(rename = "name")]
    _name: String,
    #[serde(rename = "defaultProfile")]
    _default_profile: String,
    #[serde(default)]
    ota_identities: Vec<OtaIdentity>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct OtaIdentity {
    board: String,
    update_channel: String,
}

impl Product {
    fn targets(&self) -> impl Iterator<Item = UpdateTarget> {
        let target = |ota: &OtaIdentity| {
            UpdateTarget::new(&self.product_id, &ota.board, &ota.update_channel)
        };
        self.ota_identities.iter().map(target)
    }
}

impl Manifest {
    fn read(path: &Path) -> Result<Self, Error> {
        read_json(path).and_then(Self::checked).map_err(|problem| unusable(path, &problem))
    }

    fn checked(mut self) -> Result<Self, String> {
        if self.schema_version != 1 {
            return Err(format!(
                "its schemaVersion is {}, and only 1 is known",
                self.schema_version
            ));
        }
        if self.products.is_empty() {
            // As a reader does, when it makes its identity from the same file.
            let product_id = self.id.take().ok_or("it has no \"id\", and declares no product")?;
            self.products.push(Product { product_id, ..Product::default() });
        }
        for product in &self.products {
            let id = &product.product_id;
            check_token("A product id", id, MAX_ID_LEN)
                .map_err(|refusal| format!("{id:?}: {}", refusal.message))?;
            for target in product.targets() {
                target
                    .check_spelling()
                    .map_err(|refusal| format!("{:?}: {}", target.to_string(), refusal.message))?;
            }
        }
        Ok(self)
    }
}

#[derive(Default)]
struct Rule {
    is_reader: bool,
    /// The channels of each board. Empty for a product without firmware, such as a phone app.
    boards: BTreeMap<String, BTreeSet<String>>,
}

/// The two products that real daemons know, and those of the manifests given to this one.
pub(super) struct Products(BTreeMap<String, Rule>);

impl Products {
    pub(super) fn load(manifests: &[PathBuf]) -> Result<Self, Error> {
        let mut products = Self(BTreeMap::new());
        for (id, boards) in [(POCKET, &POCKET_BOARDS[..]), (DASHBOARD, &DASHBOARD_BOARDS[..])] {
            products.add(id, true, boards.iter().map(|board| UpdateTarget::new(id, board, STABLE)));
        }
        for path in manifests {
            let manifest = Manifest::read(path)?;
            let is_reader = manifest.profiles.iter().any(|it| it.id == Profile::PortableReader);
            for product in &manifest.products {
                products.add(&product.product_id, is_reader, product.targets());
            }
        }
        Ok(products)
    }

    fn add(&mut self, id: &str, is_reader: bool, targets: impl Iterator<Item = UpdateTarget>) {
        let rule = self.0.entry(id.to_owned()).or_default();
        rule.is_reader |= is_reader;
        for target in targets {
            rule.boards.entry(target.board).or_default().insert(target.update_channel);
        }
    }

    pub(super) fn readers(&self) -> Vec<String> {
        self.0.iter().filter(|(_, rule)| rule.is_reader).map(|(id, _)| id.clone()).collect()
    }

    /// Whether a request may carry this identity. A product without firmware may name any board.
    pub(super) fn admit(&self, target: &UpdateTarget) -> Result<(), Refusal> {
        let rule = self.reader_rule(target)?;
        if rule.boards.is_empty() { Ok(()) } else { rule.declares(target) }
    }

    /// Whether firmware may be staged for this target.
    pub(super) fn admit_stage(&self, target: &UpdateTarget) -> Result<(), Refusal> {
        self.reader_rule(target)?.declares(target)
    }

    fn reader_rule(&self, target: &UpdateTarget) -> Result<&Rule, Refusal> {
        target.check_spelling()?;
        let id = &target.product_id;
        match self.0.get(id) {
            Some(rule) if rule.is_reader => Ok(rule),
            Some(_) => {
                let message = format!("The manifest of {id} does not declare portable-reader/v1.");
                Err(Refusal::new(409, "surface_product_profile_mismatch", message))
            }
            None => {
                let message = format!(
                    "The product {id} is not registered. Start the daemon with its --manifest, \
                     or send no identity."
                );
                Err(Refusal::new(422, "surface_product_unsupported", message))
            }
        }
    }
}

impl Rule {
    fn declares(&self, target: &UpdateTarget) -> Result<(), Refusal> {
        let UpdateTarget { product_id, board, update_channel } = target;
        let Some(channels) = self.boards.get(board) else {
            let boards = list(self.boards.keys());
            let message = format!("{product_id} has no board {board}. Its boards: {boards}.");
            return Err(Refusal::new(409, "surface_product_board_mismatch", message));
        };
        if !channels.contains(update_channel) {
            let message = format!(
                "{product_id} has no channel {update_channel} on {board}. Its channels: {}.",
                list(channels)
            );
            return Err(Refusal::new(409, "surface_product_channel_mismatch", message));
        }
        Ok(())
    }
}
