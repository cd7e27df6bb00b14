//! Ctrl-C, which must leave no half-written file behind.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

/// What a shell reports for a command that Ctrl-C has ended.
const INTERRUPTED: i32 = 130;

struct Pending {
    drafts: Vec<PathBuf>,
    stop: Option<Box<dyn Fn() + Send>>,
}

fn pending() -> MutexGuard<'static, Pending> {
    static PENDING: Mutex<Pending> = Mutex::new(Pending { drafts: Vec::new(), stop: None });
    PENDING.lock().unwrap_or_else(PoisonError::into_inner)
}

fn interrupted() {
    let pending = pending();
    let Some(stop) = &pending.stop else {
        pending.drafts.iter().for_each(|draft| _ = std::fs::remove_file(draft));
        std::process::exit(INTERRUPTED)
    };
    stop();
}

/// For a command that ends in good order by itself.
pub fn stop_with(stop: impl Fn() + Send + 'static) {
    pending().stop = Some(Box::new(stop));
    _ = ctrlc::set_handler(interrupted);
}

/// Runs `work`, during which Ctrl-C removes `draft`.
pub fn drafting<T>(draft: &Path, work: impl FnOnce() -> T) -> T {
    static HANDLER: Once = Once::new();
    // It leaves the signals alone if one is ignored, as under `nohup`.
    HANDLER.call_once(|| _ = ctrlc::try_set_handler(interrupted));
    pending().drafts.push(draft.to_owned());
    let result = work();
    pending().drafts.retain(|other| other != draft);
    result
}
