//! The flags that all reader commands share.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use deckwire::reader::{ReaderIdentity, ReaderOptions};
use deckwire_protocol::text::{Decoded, decode};

use crate::exit::{Done, Exit, Failure};
use crate::number::Units;
use crate::target::{Target, seconds};

/// Above the SDK's own limit, so that the SDK is the one to refuse.
const MAX_READ_BYTES: u64 = 2 * 1024 * 1024;

#[derive(Args)]
#[command(next_help_heading = "Reader")]
pub(super) struct Flags {
    /// The folder with the reader's cards and Outbox [default: reader, in the data folder]
    #[arg(long, global = true, value_name = "DIR")]
    store: Option<PathBuf>,
    /// Ask for the small feed of a Pocket reader
    #[arg(long, global = true)]
    pocket: bool,
    /// The units in which `show` prints the weather
    #[arg(
        long,
        global = true,
        env = "DECKWIRE_UNITS",
        default_value = "metric",
        ignore_case = true
    )]
    pub(super) units: Units,
    /// How long a recorded message may wait to be sent [default: 3600]
    #[arg(long, global = true, value_name = "SECS", value_parser = seconds)]
    prompt_lifetime: Option<Duration>,
    /// Send the identity that this agentdeck-surface.json declares
    #[arg(long, global = true, value_name = "FILE")]
    manifest: Option<PathBuf>,
    /// Send this product's identity, or choose among a manifest's
    #[arg(long, global = true, value_name = "ID")]
    product_id: Option<String>,
    /// The identity's hardware, such as xteink_x4
    #[arg(long, global = true)]
    pub(super) board: Option<String>,
    /// The identity's release stream [default: stable]
    #[arg(long, global = true, value_name = "CHANNEL")]
    update_channel: Option<String>,
    /// The identity's version; a staged image's version acknowledges that image
    #[arg(long, global = true, value_name = "VERSION")]
    client_version: Option<String>,
}

impl Flags {
    pub(super) fn store(&self, target: &Target) -> Done<PathBuf> {
        self.store.clone().map_or_else(|| Ok(target.own_data_dir()?.join("reader")), Ok)
    }

    /// With `board_alone`, a board needs no product.
    pub(super) fn options(&self, target: &Target, board_alone: bool) -> Done<ReaderOptions> {
        let mut options = ReaderOptions::from(target.options()).pocket_surface(self.pocket);
        if let Some(lifetime) = self.prompt_lifetime {
            options = options.prompt_lifetime(lifetime);
        }
        let (product, board) = (self.product_id.as_deref(), self.board.as_deref());
        let channel = self.update_channel.as_deref();
        let has_a_part = channel.is_some() || self.client_version.is_some();
        let mut identity = match (&self.manifest, product, board) {
            (Some(file), ..) => {
                ReaderIdentity::from_manifest(&read_text(file)?, product, board, channel)?
            }
            (None, Some(product), Some(board)) => {
                let (id, version) = ("dev.deckwire.cli", env!("CARGO_PKG_VERSION"));
                ReaderIdentity::new(id, version, product, board, channel.unwrap_or("stable"))
            }
            (None, None, _) if !has_a_part && (board.is_none() || board_alone) => {
                return Ok(options);
            }
            _ => {
                let message = "An identity is sent whole or not at all. Give --manifest, or both \
                               --product-id and --board.";
                return Err(Failure::new(Exit::Usage, message));
            }
        };
        identity.client_version = self.client_version.clone().unwrap_or(identity.client_version);
        Ok(options.identity(identity))
    }
}

fn read_text(file: &Path) -> Done<String> {
    let usage = |cause: String| {
        Failure::new(Exit::Usage, format!("Cannot read {}: {cause}.", file.display()))
    };
    let mut bytes = Vec::new();
    let read = File::open(file).and_then(|it| it.take(MAX_READ_BYTES).read_to_end(&mut bytes));
    read.map_err(|error| usage(error.to_string()))?;
    match decode(&bytes) {
        Decoded { is_damaged: true, .. } => Err(usage("it is not UTF-8. Save it as UTF-8".into())),
        Decoded { text, .. } => Ok(text.into_owned()),
    }
}
