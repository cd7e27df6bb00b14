//! `bpmnq lsp`. One thread takes all that has come in, checks once, and only then answers, so no
//! result is older than one before it.

mod client;
mod diagnostics;
mod rules;
mod text;
mod transport;

use super::arguments::ProjectArguments;
use super::watcher::{CheckingArguments, Saves, WatchArguments, Watched};
use super::work::start_threads;
use super::{Error, Status};
use crate::batch::{Scope, Workspace};
use clap::Args;
use client::{Client, Parameters, path_of};
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Sender};
use text::Text;
use url::Url;

#[derive(Args)]
pub struct LspArguments {
    /// Many editors pass this; it is the only way that there is
    #[arg(long, hide = true)]
    stdio: bool,
    #[command(flatten)]
    checking: CheckingArguments,
}

/// A project by its file. Documents in none share one without.
type ProjectKey = Option<PathBuf>;

enum Event {
    Message(Message),
    Saves(ProjectKey, Saves),
    End,
}

struct Document {
    /// As the client spells it.
    uri: String,
    version: Option<i64>,
    text: Text,
    project: ProjectKey,
    /// It has not been typed in since it was opened or saved.
    is_at_rest: bool,
}

struct Project {
    watched: Watched,
    pending: Saves,
    labels: Option<rules::Labels>,
    /// What it has to say about each file.
    diagnostics: BTreeMap<PathBuf, Vec<Value>>,
}

struct Server<'a> {
    arguments: &'a LspArguments,
    project_arguments: &'a ProjectArguments,
    connection: Connection,
    events: Sender<Event>,
    client: Client,
    documents: BTreeMap<PathBuf, Document>,
    projects: BTreeMap<ProjectKey, Project>,
}

pub fn run(arguments: &LspArguments, project_arguments: &ProjectArguments) -> Result<Status, Error> {
    start_threads(None)?;
    let ((connection, threads), (sender, events)) = (transport::connect(), mpsc::channel());
    let capabilities = json!({
        "textDocumentSync": { "openClose": true, "change": 1, "save": true },
        "completionProvider": { "triggerCharacters": ["\""] },
        "hoverProvider": true,
        "definitionProvider": true,
        "documentFormattingProvider": true,
    });
    // Until then, only `exit` or the end of the input is no mistake that gets an answer.
    let Ok((id, client)) = connection.initialize_start() else { return Ok(Status::Failed) };
    let about = json!({ "capabilities": capabilities, "serverInfo": { "name": "bpmnq", "version": env!("CARGO_PKG_VERSION") } });
    connection.initialize_finish(id, about).map_err(|error| Error::Other(error.to_string()))?;
    let (messages, forward) = (connection.receiver.clone(), sender.clone());
    std::thread::spawn(move || {
        messages.iter().map(Event::Message).chain([Event::End]).try_for_each(|event| forward.send(event).ok())
    });

    let (client, (documents, projects)) = (Client::new(&client), Default::default());
    let mut server = Server { arguments, project_arguments, connection, events: sender, client, documents, projects };
    let mut is_shut_down = false;
    'serving: for first in &events {
        for event in [first].into_iter().chain(events.try_iter()) {
            match event {
                Event::Message(Message::Request(request)) => {
                    server.answer(&request, is_shut_down);
                    is_shut_down |= request.method == "shutdown";
                }
                Event::Message(Message::Notification(notification)) if notification.method != "exit" => {
                    server.note(notification)
                }
                Event::Message(Message::Response(_)) => {}
                Event::Saves(project, saves) => server
                    .projects
                    .get_mut(&project)
                    .into_iter()
                    .for_each(|project| project.pending.join(saves.clone())),
                Event::Message(_) | Event::End => break 'serving,
            }
        }
        server.catch_up();
    }
    drop(server);
    let errors = threads.map(|thread| thread.join().ok().and_then(Result::err));
    if let Some(error) = errors.into_iter().flatten().find(|error| error.kind() == std::io::ErrorKind::InvalidData) {
        return Err(Error::Other(format!("the editor sent a message that cannot be read: {error}")));
    }
    Ok(if is_shut_down { Status::Passed } else { Status::Failed })
}

impl Server<'_> {
    fn notify(&self, method: &str, parameters: Value) {
        _ = self.connection.sender.send(Notification::new(method.to_owned(), parameters).into());
    }

    fn complain(&self, message: &str) {
        self.notify("window/showMessage", json!({ "type": 1, "message": format!("bpmnq: {message}") }));
    }

    fn uri_of(&self, path: &Path) -> String {
        self.documents
            .get(path)
            .map_or_else(|| Url::from_file_path(path).map(String::from).unwrap_or_default(), |open| open.uri.clone())
    }

    fn project_of(&mut self, path: &Path) -> ProjectKey {
        let given = self.project_arguments;
        let key = given.config.clone().or_else(|| Workspace::config_above(path)).filter(|_| !given.no_config);
        if !self.projects.contains_key(&key) {
            let arguments = WatchArguments { paths: Vec::new(), checking: self.arguments.checking.clone() };
            let mut session =
                arguments.session(&ProjectArguments { config: key.clone(), no_config: key.is_none() }, Scope::Buffers);
            for (path, open) in self.documents.iter().filter(|(path, _)| !crate::read::is_model_name(path)) {
                session.buffers.set(path, Some(&open.text.whole()));
            }
            let (events, own) = (self.events.clone(), key.clone());
            let (watched, trouble) =
                Watched::try_to_watch(session, move |saves| _ = events.send(Event::Saves(own.clone(), saves)));
            trouble.inspect(|trouble| self.complain(trouble));
            self.projects.insert(
                key.clone(),
                Project { watched, pending: Saves::of_everything(), labels: None, diagnostics: BTreeMap::new() },
            );
        }
        key
    }

    fn note(&mut self, notification: Notification) {
        let Parameters { text_document: document, mut content_changes, .. } =
            serde_json::from_value(notification.params).unwrap_or_default();
        let Some(path) = path_of(&document.uri) else { return };
        let old = self.documents.remove(&path);
        // Through a link, one file can be open under two names.
        let same = old.as_ref().filter(|old| old.uri == document.uri);
        let is_current = same.is_none_or(|old| document.version >= old.version);
        let text = match (&*notification.method, content_changes.pop(), same) {
            ("textDocument/didOpen", ..) => Some(document.text),
            ("textDocument/didChange", Some(change), _) if is_current => Some(change.text),
            ("textDocument/didSave", _, Some(old)) => Some(old.text.whole()),
            ("textDocument/didClose", _, Some(_)) => None,
            ("textDocument/didClose", ..) => {
                self.notify("textDocument/publishDiagnostics", json!({ "uri": document.uri, "diagnostics": [] }));
                return self.documents.extend(old.map(|old| (path, old)));
            }
            _ => return self.documents.extend(old.map(|old| (path, old))),
        };
        // A project file may have come or gone, which shows when a file is saved.
        let is_at_rest = notification.method != "textDocument/didChange";
        let key =
            old.as_ref().filter(|_| !is_at_rest).map_or_else(|| self.project_of(&path), |old| old.project.clone());
        for (own, project) in &mut self.projects {
            // Rules may be shared between projects, but a model is checked in one.
            let is_concerned = *own == key || !crate::read::is_model_name(&path);
            project.watched.session.buffers.set(&path, text.as_deref().filter(|_| is_concerned));
            project.pending.paths.insert(path.clone());
        }
        let (version, uri) = (document.version.or(old.and_then(|old| old.version)), document.uri);
        if text.is_none() {
            self.notify("textDocument/publishDiagnostics", json!({ "uri": uri, "diagnostics": [] }));
            self.projects.values_mut().for_each(|project| _ = project.diagnostics.remove(&path));
        }
        self.documents.extend(
            text.map(|text| (path, Document { uri, version, text: Text::new(&text), project: key, is_at_rest })),
        );
    }

    /// Checks what has changed, and publishes what is other than before or is about a new version.
    fn catch_up(&mut self) {
        let mut due = BTreeSet::new();
        for key in Vec::from_iter(self.projects.keys().cloned()) {
            let Some(project) =
                self.projects.get_mut(&key).filter(|it| it.pending.are_incomplete || !it.pending.paths.is_empty())
            else {
                continue;
            };
            let saves = std::mem::take(&mut project.pending);
            let taken = project.watched.take_in(&saves);
            let are_models = saves.are_incomplete
                || saves.paths.iter().any(|path| crate::read::is_model_name(path) || path.extension().is_none());
            project.labels.take_if(|_| are_models);
            let is_reload = taken.inspect_err(|trouble| self.complain(trouble)).is_ok_and(|update| update.is_reload);
            let is_due = |path: &Path| is_reload || saves.paths.contains(path);
            let fresh = self.diagnose(&key, &is_due);
            if let Some(project) = self.projects.get_mut(&key) {
                let old = std::mem::replace(&mut project.diagnostics, fresh);
                let all = old.keys().chain(project.diagnostics.keys());
                due.extend(
                    all.filter(|&path| old.get(path) != project.diagnostics.get(path) || saves.paths.contains(path))
                        .cloned(),
                );
            }
        }
        for path in due {
            let mut diagnostics: Vec<&Value> =
                self.projects.values().filter_map(|project| project.diagnostics.get(&path)).flatten().collect();
            diagnostics.dedup();
            let mut parameters = json!({ "uri": self.uri_of(&path), "diagnostics": diagnostics });
            if let Some(version) = self.documents.get(&path).and_then(|open| open.version) {
                parameters["version"] = version.into();
            }
            self.notify("textDocument/publishDiagnostics", parameters);
        }
    }

    fn answer(&mut self, request: &Request, is_shut_down: bool) {
        self.catch_up();
        let parameters = serde_json::from_value::<Option<Parameters>>(request.params.clone());
        let refuse =
            |code: ErrorCode, message: &str| Response::new_err(request.id.clone(), code as i32, message.to_owned());
        type Feature<S> = fn(&mut S, &Path, usize) -> Option<Value>;
        let feature: Option<Feature<Self>> = match &*request.method {
            "textDocument/completion" => Some(Self::complete),
            "textDocument/hover" => Some(|server, path, offset| server.hover(path, offset)),
            "textDocument/definition" => Some(|server, path, offset| server.definition(path, offset)),
            "textDocument/formatting" => Some(|server, path, _| server.format(path)),
            "shutdown" => Some(|_, _, _| None),
            _ => None,
        };
        let response = match (feature, parameters.map(Option::unwrap_or_default)) {
            _ if is_shut_down => refuse(ErrorCode::InvalidRequest, "the server is shut down"),
            (None, _) => refuse(ErrorCode::MethodNotFound, "bpmnq does not know this request"),
            (Some(_), Err(error)) => refuse(ErrorCode::InvalidParams, &error.to_string()),
            (Some(feature), Ok(Parameters { text_document, position, .. })) => {
                let result = self.with_rule_file(text_document.uri, |server, path| {
                    feature(server, path, server.documents[path].text.offset(position))
                });
                Response::new_ok(request.id.clone(), result)
            }
        };
        _ = self.connection.sender.send(response.into());
    }

    /// One that is not open is taken from the disk for the while.
    fn with_rule_file(&mut self, uri: String, work: impl FnOnce(&mut Self, &Path) -> Option<Value>) -> Option<Value> {
        let path = path_of(&uri).filter(|path| rules::is_rule_file(path))?;
        if self.documents.contains_key(&path) {
            return work(self, &path);
        }
        let (text, project) = (Text::of_file(&path)?, self.project_of(&path));
        self.catch_up();
        self.documents.insert(path.clone(), Document { uri, version: None, text, project, is_at_rest: true });
        let result = work(self, &path);
        self.documents.remove(&path);
        result
    }
}
