//! How a working tree differs from an earlier commit, as the `git` program tells it. Nothing is written.

use super::parallel::joined;
use crate::model::collapse_whitespace;
use crate::store::{GitId, describe};
use rustc_hash::{FxHashMap, FxHashSet};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

const LINK: &str = "120000";
const SUBMODULE: &str = "160000";
const ABSENT: &str = "000000";
const SHALLOW: &str = "this is a shallow clone, in which the merge base cannot be trusted; run `git fetch --unshallow`, \
    or set `fetch-depth: 0` (GitHub) or `GIT_DEPTH: 0` (GitLab)";

type Result<T> = std::result::Result<T, String>;

/// Paths lead from the top of the repository.
#[derive(Default)]
pub struct Changes {
    /// The merge base.
    pub commit: String,
    /// The files that may differ, each with what it held, if it was a file.
    pub changed: FxHashMap<String, Option<Blob>>,
    /// Those of them that are meant to be gone.
    pub deleted: FxHashSet<String>,
    /// A link has changed, so that any path may lead elsewhere.
    pub has_changed_link: bool,
    /// The submodules that were there, have changed, and cannot be looked into.
    pub obscure: Vec<String>,
    added_submodules: Vec<String>,
    tracked: Tracked,
}

/// What `git ls-files --stage` prints, and where each path begins and ends in that.
#[derive(Default)]
struct Tracked {
    listing: String,
    /// Sorted.
    paths: Vec<Range<usize>>,
    /// The place after the last one found. Files are asked for in their order, so it is often the next.
    next: AtomicUsize,
}

pub enum Past<'a> {
    /// With the id of its bytes, unless it is a link.
    Same(Option<GitId>),
    Was(&'a Blob),
    Absent,
    /// Git knows no such path.
    Untracked,
}

#[derive(Clone)]
pub struct Blob {
    objects: Arc<Objects>,
    id: String,
    /// From the top of its own repository.
    path: String,
}

/// One `git cat-file`. It starts up while the changes are looked for.
struct Objects {
    top: PathBuf,
    process: Mutex<io::Result<(Child, BufReader<ChildStdout>)>>,
}

impl Objects {
    fn new(top: &Path) -> Self {
        let mut command = command(top, &["cat-file", "--batch"]);
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let process = child.and_then(|mut child| {
            let answers = BufReader::new(child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
            Ok((child, answers))
        });
        Self { top: top.to_owned(), process: Mutex::new(process) }
    }
}

fn command(top: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new("git");
    // A hook inherits these from a git that may have run in another folder.
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"].iter().for_each(|name| _ = command.env_remove(name));
    command.arg("-C").arg(top).arg("--literal-pathspecs").args(arguments).env("GIT_OPTIONAL_LOCKS", "0");
    command
}

fn git(top: &Path, arguments: &[&str]) -> Result<String> {
    let output = command(top, arguments).output().map_err(|error| format!("cannot run git: {}", describe(&error)))?;
    if !output.status.success() {
        return Err(format!(
            "git {} says: {}",
            arguments[0],
            collapse_whitespace(&String::from_utf8_lossy(&output.stderr))
        ));
    }
    Ok(String::from_utf8_lossy_owned(output.stdout))
}

impl Tracked {
    fn new(listing: String) -> Self {
        let (mut paths, mut start) = (Vec::new(), 0);
        for end in memchr::memchr_iter(0, listing.as_bytes()) {
            paths.push(memchr::memchr(b'\t', &listing.as_bytes()[start..end]).map_or(end, |tab| start + tab + 1)..end);
            start = end + 1;
        }
        paths.sort_by_key(|path| &listing.as_bytes()[path.clone()]);
        Self { listing, paths, next: AtomicUsize::new(0) }
    }

    fn past(&self, path: &str) -> Past<'static> {
        let (listing, next) = (self.listing.as_bytes(), self.next.load(Relaxed));
        let found = match self.paths.get(next) {
            Some(known) if listing[known.clone()] == *path.as_bytes() => Ok(next),
            _ => self.paths.binary_search_by_key(&path.as_bytes(), |known| &listing[known.clone()]),
        };
        let Ok(at) = found else { return Past::Untracked };
        self.next.store(at + 1, Relaxed);
        let before = &listing[..self.paths[at].start];
        // A mode, an id and a stage stand before the path.
        let facts = &before[memchr::memrchr(0, before).map_or(0, |end| end + 1)..];
        let (mut id, digits) = (GitId::default(), facts.get(LINK.len() + 1..facts.len().saturating_sub(" 0\t".len())));
        let is_known =
            !facts.starts_with(LINK.as_bytes()) && hex::decode_to_slice(digits.unwrap_or_default(), &mut id).is_ok();
        Past::Same(is_known.then_some(id))
    }
}

fn merge_base(top: &Path, revision: &str) -> Result<String> {
    let is_commit =
        |name: &str| git(top, &["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{commit}}")]).is_ok();
    git(top, &["merge-base", "--end-of-options", revision, "HEAD"]).map(|id| id.trim().to_owned()).map_err(|_| {
        let remote = format!("origin/{revision}");
        match () {
            _ if !is_commit("HEAD") => "the repository has no commit yet; check without --since".to_owned(),
            _ if is_commit(revision) => {
                format!("{revision} and HEAD have no commit in common; name the branch that this one began from")
            }
            _ if is_commit(&remote) => format!("git knows no revision {revision}; did you mean {remote}?"),
            _ => format!("git knows no revision {revision}; check its spelling, or get it with `git fetch`"),
        }
    })
}

impl Changes {
    /// From the merge base of `revision` and HEAD to the files as they are, staged or not.
    pub fn since(top: &Path, revision: &str) -> Result<Self> {
        let tracked = || {
            let tracked = git(top, &["ls-files", "-z", "--stage", "--recurse-submodules"]).map(Tracked::new);
            match git(top, &["rev-parse", "--is-shallow-repository"])?.trim() {
                "true" => Err(SHALLOW.to_owned()),
                _ => tracked,
            }
        };
        let differences = || {
            let mut changes = Self { commit: merge_base(top, revision)?, ..Self::default() };
            changes.add(top, "", &changes.commit.clone()).map(|()| changes)
        };
        let (tracked, changes) = std::thread::scope(|scope| {
            let (tracked, changes) = (scope.spawn(tracked), differences());
            (joined(tracked), changes)
        });
        let tracked = tracked?;
        changes.map(|changes| Self { tracked, ..changes })
    }

    fn add(&mut self, top: &Path, prefix: &str, commit: &str) -> Result<()> {
        let objects = Arc::new(Objects::new(top));
        let listed =
            git(top, &["diff-index", "-z", "--raw", "--no-renames", "--ignore-submodules=untracked", commit, "--"])?;
        let mut fields = listed.split('\0');
        while let Some((facts, path)) = fields.next().zip(fields.next()) {
            let [old_mode, new_mode, id, ..] = facts.trim_start_matches(':').split(' ').collect::<Vec<_>>()[..] else {
                continue;
            };
            let whole = format!("{prefix}{path}");
            self.has_changed_link |= old_mode == LINK || new_mode == LINK;
            self.deleted.extend((new_mode == ABSENT).then(|| whole.clone()));
            match (old_mode, new_mode) {
                (SUBMODULE, SUBMODULE) if top.join(path).join(".git").exists() => {
                    let advice = |cause| format!("{cause}; fetch the history of the submodule {whole}");
                    self.add(&top.join(path), &format!("{whole}/"), id).map_err(advice)?
                }
                (SUBMODULE, SUBMODULE | ABSENT) => self.obscure.push(whole),
                (_, SUBMODULE) => self.added_submodules.push(whole + "/"),
                (ABSENT | LINK | SUBMODULE, _) => _ = self.changed.insert(whole, None),
                _ => {
                    _ = self.changed.insert(
                        whole,
                        Some(Blob { objects: objects.clone(), id: id.to_owned(), path: path.to_owned() }),
                    )
                }
            }
        }
        Ok(())
    }

    /// The paths of the symbolic links that git tracks.
    pub fn links(&self) -> impl Iterator<Item = &str> {
        let entries = self.tracked.listing.split('\0').filter(|entry| entry.starts_with(LINK));
        entries.filter_map(|entry| Some(entry.split_once('\t')?.1))
    }

    pub fn past(&self, path: &str) -> Past<'_> {
        match self.changed.get(path) {
            Some(Some(blob)) => Past::Was(blob),
            Some(None) => Past::Absent,
            None if self.added_submodules.iter().any(|folder| path.starts_with(folder)) => Past::Absent,
            None => self.tracked.past(path),
        }
    }
}

/// Whether `git add` would take this untracked file. It takes none that is ignored or of another repository.
pub fn would_add(top: &Path, path: &str) -> bool {
    git(top, &["ls-files", "--others", "--exclude-standard", "--", path]).is_ok_and(|listed| !listed.is_empty())
}

impl Blob {
    /// Puts at most `most` of its bytes in the place of those in `buffer`.
    pub fn read(&self, buffer: &mut Vec<u8>, most: u64) -> io::Result<()> {
        self.read_as_stored(buffer, most)?;
        // Git may keep it through a filter, as for LFS. Undoing that takes a process for each file, which XML is spared.
        if buffer.trim_ascii_start().starts_with(b"<") {
            return Ok(());
        }
        let mut command = command(&self.objects.top, &["cat-file", "--filters", "--path", &self.path, &self.id]);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        buffer.clear();
        let kept = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?.take(most).read_to_end(buffer)? as u64;
        let is_whole = child.wait()?.success() || kept == most;
        if is_whole { Ok(()) } else { Err(io::Error::other("git's filter fails on its earlier version")) }
    }

    fn read_as_stored(&self, buffer: &mut Vec<u8>, most: u64) -> io::Result<()> {
        let mut process = self.objects.process.lock().unwrap_or_else(PoisonError::into_inner);
        let (child, answers) = process.as_mut().map_err(|error| io::Error::from(error.kind()))?;
        child.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?.write_all(format!("{}\n", self.id).as_bytes())?;
        let mut header = String::new();
        answers.read_line(&mut header)?;
        let size: Option<u64> = header.trim_end().rsplit_once(" blob ").and_then(|(_, size)| size.parse().ok());
        let size = size.ok_or_else(|| io::Error::other("git does not have its earlier version"))?;
        buffer.clear();
        let kept = answers.by_ref().take(size.min(most)).read_to_end(buffer)? as u64;
        // A line break ends each answer.
        io::copy(&mut answers.by_ref().take(size - kept + 1), &mut io::sink()).map(drop)
    }
}

impl Drop for Objects {
    fn drop(&mut self) {
        if let Ok(Ok((child, _))) = self.process.get_mut() {
            _ = child.wait();
        }
    }
}
