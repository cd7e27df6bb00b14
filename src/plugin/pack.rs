//! A project as one value, which a browser can be given in the place of its files.

use super::host;
use crate::language::{Loader, Rule, Source, load_rules, pack};
use crate::policy::{Baseline, CONFIG_FILE, Config, Waivers};
use crate::read::{Extent, MODEL_ENDINGS, Mentions, RULE_ENDINGS, callees, decode, has_ending, read_to};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

/// Paths lead from the project's folder.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Pack {
    /// The settings, the rules, and the models that others call.
    pub files: BTreeMap<String, String>,
    rule_files: Vec<String>,
    pub models: Vec<Known>,
}

/// bpmnlint does not tell a rule which file it checks, so a model is known by what is in it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Known {
    pub path: String,
    pub processes: String,
    /// Where others have the same processes.
    pub shape: Option<String>,
}

pub struct Settings {
    pub config: Config,
    pub rules: Vec<Rule>,
    pub waivers: Waivers,
    pub baseline: Option<Baseline>,
}

pub fn process_key(mentions: &Mentions) -> String {
    format!("{:x}", mentions.defines.iter().fold(0, |sum: u64, id| sum.wrapping_add(*id)))
}

fn join(folder: &str, name: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in folder.split('/').chain(name.split('/')).filter(|part| !matches!(*part, "" | ".")) {
        if part != ".." || parts.pop_if(|last| *last != "..").is_none() {
            parts.push(part);
        }
    }
    parts.join("/")
}

/// Reads from a pack or, while one is made, from the host into it.
struct Reader<'a> {
    pack: &'a mut Pack,
    root: Option<&'a str>,
    config: Config,
}

impl Reader<'_> {
    fn bytes(&mut self, path: &str) -> Result<Vec<u8>, String> {
        if let Some(root) = self.root.filter(|_| !self.pack.files.contains_key(path)) {
            let bytes = host::read(&format!("{root}/{path}")).map_err(|cause| format!("{path}: {cause}"))?;
            let text = Source::decode(path, &bytes)
                .map(|source| source.text.clone())
                .or_else(|cause| decode(&bytes).map(Into::into).map_err(|_| format!("{path}: {cause}")))?;
            self.pack.files.insert(path.to_owned(), text);
        }
        self.pack.bytes(path).ok_or_else(|| format!("{path} is not in the packed project"))
    }

    fn text(&mut self, path: &str) -> Result<Arc<Source>, String> {
        Source::decode(path, &self.bytes(&join("", path))?)
    }

    fn rules(&mut self, path: &str) -> Result<Arc<Source>, String> {
        pack(path).unwrap_or_else(|| {
            Source::of_rules(path, &self.bytes(path)?, &self.config.limits).map_err(|mistakes| mistakes.to_string())?
        })
    }

    /// `start` itself if it is no folder, or else the files in it that have one of `endings`.
    fn walk(&self, start: &str, endings: &[&str], ignores: bool) -> Vec<String> {
        let (mut files, mut folders, mut seen) = (Vec::new(), vec![join("", start)], FxHashSet::default());
        while let Some(folder) = folders.pop() {
            let Ok(entries) = host::list(&format!("{}/{folder}", self.root.unwrap_or_default())) else {
                files.push(folder);
                continue;
            };
            for (name, real_folder) in entries.into_iter().filter(|(name, _)| name != ".git") {
                match (join(&folder, &name), real_folder) {
                    (path, _) if ignores && self.config.ignores(&path) => {}
                    (path, Some(real)) => folders.extend(seen.insert(real).then_some(path)),
                    (path, None) => files.extend(has_ending(Path::new(&path), endings).then_some(path)),
                }
            }
        }
        files.sort();
        files
    }

    fn settings(&mut self) -> Result<Settings, String> {
        let told = |mistakes: crate::language::Mistakes| mistakes.to_string();
        if self.root.is_some() || self.pack.files.contains_key(CONFIG_FILE) {
            self.config = Config::parse(&self.text(CONFIG_FILE)?).map_err(told)?;
        }
        let config = self.config.clone();
        for root in config.rules.iter().filter(|_| self.root.is_some()) {
            let files = if pack(root).is_some() { vec![root.clone()] } else { self.walk(root, &RULE_ENDINGS, false) };
            self.pack.rule_files.extend(
                Some(files).filter(|files| !files.is_empty()).ok_or_else(|| format!("{root} has no rule file"))?,
            );
        }
        let sources: Vec<_> =
            self.pack.rule_files.clone().iter().map(|path| self.rules(path)).collect::<Result<_, _>>()?;
        let usual = Config::USUAL_RULES
            .iter()
            .filter(|_| sources.is_empty())
            .map(|&check| (check.to_owned(), Source::new(check, check)));
        let mut rules = load_rules(&sources, &Vec::from_iter(usual), self, config.limits.nesting).map_err(told)?;
        config.check_ids(&rules).map_err(told)?;
        config.grade_rules(&mut rules);
        if rules.is_empty() {
            return Err("the project has no rule that is on".to_owned());
        }
        let waivers =
            config.waivers.as_ref().map(|path| Waivers::parse(&self.text(path)?).map_err(told)).transpose()?;
        let baseline =
            config.baseline.as_ref().map(|path| Baseline::parse(&self.text(path)?).map_err(told)).transpose()?;
        Ok(Settings { config, rules, waivers: waivers.unwrap_or_default(), baseline })
    }
}

impl Loader for Reader<'_> {
    fn load(&mut self, user: &Source, path: &str) -> Result<Arc<Source>, String> {
        self.rules(&join(user.name.rsplit_once('/').map_or("", |(folder, _)| folder), path))
    }
}

impl Pack {
    /// The mark says that it is UTF-8 now, whatever encoding it declares.
    pub fn bytes(&self, path: &str) -> Option<Vec<u8>> {
        self.files.get(path).map(|text| ["\u{feff}", text].concat().into_bytes())
    }

    pub fn settings(&self) -> Result<Settings, String> {
        Reader { pack: &mut self.clone(), root: None, config: Config::default() }.settings()
    }

    /// The project at or above `folder`. It is empty if there is none.
    pub fn gather(folder: &str) -> Result<Self, String> {
        let (mut pack, mut folders) =
            (Self::default(), std::iter::successors(Some(folder), |inner| Some(inner.rsplit_once('/')?.0)));
        let Some(root) = folders.find(|outer| host::read(&format!("{outer}/{CONFIG_FILE}")).is_ok()) else {
            return Ok(pack);
        };
        let mut reader = Reader { pack: &mut pack, root: Some(root), config: Config::default() };
        let config = reader.settings()?.config;
        let roots = if config.models.is_empty() { &[String::new()][..] } else { &config.models };
        let mut paths: Vec<String> = roots.iter().flat_map(|start| reader.walk(start, &MODEL_ENDINGS, true)).collect();
        paths.sort();
        paths.dedup();
        let read = |path: &str| host::read(&format!("{root}/{path}")).map_err(|cause| format!("{path}: {cause}"));
        let mentions: Vec<Mentions> =
            paths.iter().map(|path| read(path).map(|bytes| Mentions::skim(&bytes))).collect::<Result<_, _>>()?;
        for called in callees(&Vec::from_iter(&mentions), 0..paths.len()).ones() {
            reader.bytes(&paths[called])?;
        }
        let mut counts = FxHashMap::<_, usize>::default();
        mentions.iter().for_each(|mentions| *counts.entry(process_key(mentions)).or_default() += 1);
        for (path, processes) in paths.into_iter().zip(mentions.iter().map(process_key)) {
            let model = (counts[&processes] > 1)
                .then(|| read_to(&read(&path).ok()?, &config.limits, Extent::Flow, None).ok())
                .flatten();
            pack.models.push(Known { shape: model.map(|model| format!("{:x}", model.shape(true))), path, processes });
        }
        Ok(pack)
    }
}
