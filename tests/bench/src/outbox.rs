use std::fs;
use std::path::Path;
use std::time::Instant;

use deckwire::reader::{MAX_PENDING_DECISIONS, Reader, ReaderOptions};
use serde_json::json;
use tempfile::TempDir;

use crate::Done;

const CARD: &str = "session:s0";

/// Prints each median in microseconds, for the smaller Outbox and the larger.
pub(crate) async fn measure(url: &str, folder: &Path) -> Done {
    let mut filler = Filler::new(url).await?;
    let few = filler.copy_with(10, folder).await?;
    let hundred = filler.copy_with(100, folder).await?;
    let thousand = filler.copy_with(1000, folder).await?;
    let full = filler.copy_with(MAX_PENDING_DECISIONS - 1, folder).await?;

    let (mut record, mut read) = ([vec![], vec![]], [vec![], vec![]]);
    for _ in 0..101 {
        for (times, (_, reader)) in record.iter_mut().zip([&few, &full]) {
            let (took, pending) = timed(reader.prompt(CARD, "Run the tests again")).await;
            times.push(took);
            reader.withdraw(pending?.id).await?;
        }
    }
    for _ in 0..11 {
        for (times, (_, reader)) in read.iter_mut().zip([&hundred, &thousand]) {
            let (took, state) = timed(reader.state()).await;
            times.push(state.map(|_| took)?);
        }
    }
    let mut push = [vec![], vec![]];
    for _ in 0..3 {
        for (times, pending) in push.iter_mut().zip([100, 1000]) {
            // Fresh nonces, or the daemon would only look the decisions up.
            let (_folder, reader) = Filler::new(url).await?.copy_with(pending, folder).await?;
            let (took, report) = timed(reader.sync()).await;
            assert_eq!(report?.results.len(), pending as usize);
            times.push(took);
        }
    }
    let [record, read, push] = [record, read, push].map(|pair| pair.map(median));
    println!("{}", json!({ "record": record, "read": read, "push": push }));
    Ok(())
}

/// Records in memory where it can, since 10,000 flushes to a disk take minutes.
struct Filler {
    url: String,
    store: TempDir,
    reader: Reader,
    pending: u32,
}

impl Filler {
    async fn new(url: &str) -> Done<Self> {
        let store = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir())?;
        let reader = Reader::open(store.path(), ReaderOptions::new().url(url)).await?;
        reader.sync().await?;
        Ok(Self { url: url.into(), store, reader, pending: 0 })
    }

    async fn copy_with(&mut self, pending: u32, parent: &Path) -> Done<(TempDir, Reader)> {
        for _ in std::mem::replace(&mut self.pending, pending)..pending {
            self.reader.prompt(CARD, "Run the tests again").await?;
        }
        let folder = tempfile::tempdir_in(parent)?;
        let copy = folder.path().join("reader.sqlite");
        fs::copy(self.store.path().join("reader.sqlite"), &copy)?;
        fs::File::open(copy)?.sync_all()?;
        let reader = Reader::open(folder.path(), ReaderOptions::new().url(&self.url)).await?;
        Ok((folder, reader))
    }
}

async fn timed<T>(work: impl Future<Output = T>) -> (u128, T) {
    let started = Instant::now();
    let result = work.await;
    (started.elapsed().as_micros(), result)
}

fn median(mut times: Vec<u128>) -> u128 {
    times.sort_unstable();
    times[times.len() / 2]
}
