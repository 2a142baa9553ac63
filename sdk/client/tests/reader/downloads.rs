//! Resuming, cancelling and installing.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use deckwire::ErrorCode;
use deckwire::reader::{DownloadKind, Reader, ReaderOptions};
use serde_json::json;
use tokio::io::copy_bidirectional;
use tokio::net::{TcpListener, TcpStream};
use wiremock::matchers::path;
use wiremock::{Mock, Request, ResponseTemplate};

use super::rig::{NEVER, Rig, code, md5, noise, pocket, query, until};

const SEGMENT: usize = 32 * 1024;

fn image() -> Vec<u8> {
    noise(100_000, 1)
}

/// A reader that was offered [`image`], with an old one installed.
struct Staged {
    rig: Rig,
    /// The segment at this offset never comes.
    stalls_at: Arc<AtomicUsize>,
}

impl Staged {
    async fn serving(served: Vec<u8>) -> Self {
        let rig = Rig::unsynced(ReaderOptions::new().identity(pocket())).await;
        let md5 = md5(&image());
        rig.fake.edit_feed(|feed| {
            feed["fw"] = json!({
                "productId": "io.pocketdaily.reader", "board": "xteink_x4", "updateChannel": "stable",
                "size": served.len(), "md5": md5,
            });
        });
        let stalls_at = Arc::new(AtomicUsize::new(usize::MAX));
        let stall = stalls_at.clone();
        let respond = move |request: &Request| {
            let from: usize = query(request, "from").unwrap().parse().unwrap();
            let segment = &served[from..served.len().min(from + SEGMENT)];
            let reply =
                ResponseTemplate::new(200).insert_header("x-fw-md5", &*md5).set_body_bytes(segment);
            if from == stall.load(Relaxed) { reply.set_delay(NEVER) } else { reply }
        };
        Mock::given(path("/esp32/fw")).respond_with(respond).mount(&rig.fake.server).await;
        rig.reader.sync().await.unwrap();
        fs::create_dir(rig.path("flash")).unwrap();
        fs::write(rig.path("flash/fw.bin"), "old").unwrap();
        Self { rig, stalls_at }
    }

    async fn start(&self, reader: &Reader) -> Result<deckwire::reader::Download, deckwire::Error> {
        reader.download(DownloadKind::Firmware, self.rig.path("flash/fw.bin")).await
    }

    async fn offsets(&self) -> Vec<usize> {
        let requests = self.rig.fake.server.received_requests().await.unwrap();
        requests.iter().filter_map(|it| query(it, "from")?.parse().ok()).collect()
    }

    /// The installed file, and how many files are in its folder.
    fn flash(&self) -> (Vec<u8>, usize) {
        let files = fs::read_dir(self.rig.path("flash")).unwrap().count();
        (fs::read(self.rig.path("flash/fw.bin")).unwrap(), files)
    }
}

#[tokio::test]
async fn a_cancelled_download_leaves_the_old_file_and_resumes_after_a_restart() {
    let staged = Staged::serving(image()).await;
    staged.stalls_at.store(2 * SEGMENT, Relaxed);
    let download = staged.start(&staged.rig.reader).await.unwrap();
    until(|| download.progress().received as usize == 2 * SEGMENT).await;
    assert_eq!(code(staged.start(&staged.rig.reader).await), ErrorCode::Busy);
    download.cancel();
    assert_eq!(code(download.wait().await), ErrorCode::Cancelled);
    assert_eq!(staged.flash(), (b"old".to_vec(), 2));

    staged.stalls_at.store(usize::MAX, Relaxed);
    let reader = staged.rig.reopen().await.unwrap();
    let download = staged.start(&reader).await.unwrap();
    download.wait().await.unwrap();
    assert_eq!((download.progress().received, download.progress().total), (100_000, 100_000));
    assert_eq!(staged.flash(), (image(), 1));

    // What is installed is not fetched again, and nothing that had arrived was.
    staged.start(&reader).await.unwrap().wait().await.unwrap();
    let mut offsets = staged.offsets().await;
    offsets.dedup();
    assert_eq!(offsets, [0, SEGMENT, 2 * SEGMENT, 3 * SEGMENT]);
}

#[tokio::test]
async fn the_segments_share_a_connection() {
    let Staged { rig, .. } = &Staged::serving(image()).await;
    let relay = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (near, far) = (relay.local_addr().unwrap(), *rig.fake.server.address());
    let connections = Arc::new(AtomicUsize::new(0));
    let count = connections.clone();
    tokio::spawn(async move {
        while let Ok((mut reader, _)) = relay.accept().await {
            count.fetch_add(1, Relaxed);
            let mut daemon = TcpStream::connect(far).await.unwrap();
            tokio::spawn(async move { copy_bidirectional(&mut reader, &mut daemon).await });
        }
    });
    rig.reader.set_url(&rig.fake.url().replace(&far.to_string(), &near.to_string())).unwrap();
    rig.reader.sync().await.unwrap();
    connections.store(0, Relaxed);
    let download = rig.reader.download(DownloadKind::Firmware, rig.path("fw.bin")).await;
    download.unwrap().wait().await.unwrap();
    assert!(connections.load(Relaxed) < image().len() / SEGMENT, "{connections:?}");
}

#[tokio::test]
async fn a_corrupt_download_leaves_the_old_file_and_nothing_to_resume() {
    let mut flipped = image();
    flipped[70_000] ^= 1;
    let staged = Staged::serving(flipped).await;
    let outcome = staged.start(&staged.rig.reader).await.unwrap().wait().await;
    assert_eq!((code(outcome), staged.flash()), (ErrorCode::CorruptDownload, (b"old".to_vec(), 1)));
}

#[tokio::test]
async fn part_of_an_earlier_image_is_removed_and_never_continued() {
    let staged = Staged::serving(image()).await;
    let earlier = staged.rig.path(format!("flash/.fw.bin.{}.part", "0".repeat(32)));
    fs::write(earlier, [1; 500]).unwrap();
    staged.start(&staged.rig.reader).await.unwrap().wait().await.unwrap();
    assert_eq!(staged.flash(), (image(), 1));

    let into_a_folder =
        staged.rig.reader.download(DownloadKind::Firmware, staged.rig.path("flash"));
    assert_eq!(code(into_a_folder.await), ErrorCode::InvalidArgument);
}
