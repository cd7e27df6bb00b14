//! A conversation as a BPELUnit suite: the partner that starts the process is the client, and each other one a mock.

use super::conversation::{Answer, Call, Conversation, Message};
use crate::read::Escaped;
use crate::read::tree::{Tree, local, namespace};
use crate::read::wsdl::Port;
use rustc_hash::FxHashMap;
use std::fmt::Write;

const NAMESPACE: &str = "http://www.bpelunit.org/schema/testSuite";

/// XPath has no escapes.
fn literal(text: &str) -> String {
    match (text.contains('\''), text.contains('"')) {
        (false, _) => format!("'{text}'"),
        (true, false) => format!("\"{text}\""),
        (true, true) => format!("concat('{}')", text.replace('\'', "', \"'\", '")),
    }
}

/// For each value among `elements`, which lie at `path`, where it is and what it is.
fn expect<'t>(elements: impl Iterator<Item = &'t Tree<'t>>, path: &str, conditions: &mut Vec<(String, String)>) {
    let mut counts = FxHashMap::default();
    for element in elements {
        let count = counts.entry(element.name).and_modify(|count| *count += 1).or_insert(1);
        let path = format!("{path}*[local-name()={}][{count}]", literal(element.name));
        for (name, value) in element.attributes.iter().filter(|(name, _)| super::is_data(name)) {
            conditions.push((
                format!("{path}/@*[local-name()={}]", literal(name.rsplit(':').next().unwrap_or(name))),
                literal(value),
            ));
        }
        conditions.extend(element.children.is_empty().then(|| match element.text.trim() {
            "" => (format!("count({path}[not(*)][normalize-space()=''])"), "1".to_owned()),
            _ => (path.clone(), literal(element.text)),
        }));
        expect(element.children.iter(), &format!("{path}/"), conditions);
    }
}

#[derive(Default)]
struct Suite<'t> {
    text: String,
    /// Each has its place here in its prefix.
    namespaces: Vec<&'t str>,
}

impl<'t> Suite<'t> {
    fn line(&mut self, depth: usize, text: std::fmt::Arguments) {
        _ = writeln!(self.text, "{:indent$}{text}", "", indent = 2 * depth);
    }

    fn name(&mut self, name: &'t str) -> String {
        let place = self.namespaces.iter().position(|known| *known == namespace(name)).unwrap_or_else(|| {
            self.namespaces.push(namespace(name));
            self.namespaces.len() - 1
        });
        format!("ns{}:{}", place + 1, Escaped(local(name)))
    }

    fn send(&mut self, depth: usize, (tag, attributes): (&str, &str), message: &Message) {
        let mut data = String::new();
        message.iter().for_each(|(part, outer)| part.write(&Vec::from_iter(outer), &mut data));
        self.line(depth, format_args!("<tes:{tag}{attributes}>"));
        self.line(depth + 1, format_args!("<tes:data>{data}</tes:data>"));
        self.line(depth, format_args!("</tes:{tag}>"));
    }

    fn receive(&mut self, depth: usize, (tag, attributes): (&str, &str), path: &str, message: &Message) {
        let mut conditions = Vec::new();
        expect(message.iter().map(|(part, _)| part), path, &mut conditions);
        self.line(depth, format_args!("<tes:{tag}{attributes}>"));
        for (expression, value) in conditions {
            let (expression, value) = (Escaped(&expression), Escaped::exactly(&value));
            self.line(depth + 1, format_args!("<tes:condition><tes:expression>{expression}</tes:expression><tes:value>{value}</tes:value></tes:condition>"));
        }
        self.line(depth, format_args!("</tes:{tag}>"));
    }

    fn call(&mut self, call: &Call<'t>, port: &'t Port) {
        let (service, name, operation) = (self.name(&port.service), Escaped(&port.name), Escaped(&call.operation.name));
        let address = format!(r#" service="{service}" port="{name}" operation="{operation}""#);
        let (plain, failing) = (r#" fault="false""#, r#" fault="true""#);
        let answer = match (&call.answer, call.is_inbound) {
            (None, true) => return self.send(4, ("sendOnly", &address), &call.request),
            (None | Some(Answer::Missing), false) => {
                return self.receive(4, ("receiveOnly", &address), "", &call.request);
            }
            (Some(answer), _) => answer,
        };
        let tag = if call.is_inbound { "sendReceive" } else { "receiveSend" };
        self.line(4, format_args!("<tes:{tag}{address}>"));
        match call.is_inbound {
            true => self.send(5, ("send", plain), &call.request),
            false => self.receive(5, ("receive", plain), "", &call.request),
        }
        match (answer, call.is_inbound) {
            (Answer::Reply(message), true) => self.receive(5, ("receive", plain), "", message),
            (Answer::Reply(message), false) => self.send(5, ("send", plain), message),
            (Answer::Fault(_, message), true) => {
                self.receive(5, ("receive", failing), ".//*[local-name()='detail']/", message)
            }
            (Answer::Fault(name, message), false) => {
                let code = call.operation.fault(name).map(|(code, _)| format!(r#" faultcode="{}""#, self.name(code)));
                self.send(
                    5,
                    ("send", &format!(r#"{failing}{} faultstring="{}""#, code.unwrap_or_default(), Escaped(name))),
                    message,
                );
            }
            (Answer::Missing, _) => self.receive(5, ("receive", failing), "", &Vec::new()),
        }
        self.line(4, format_args!("</tes:{tag}>"));
    }
}

impl Conversation<'_> {
    /// `path_of` gives the way from the suite to a file that the process imports.
    pub fn suite(&self, path_of: impl Fn(&str) -> String) -> Result<String, String> {
        let port_of = |call: &Call| {
            let wanted = format!("a SOAP 1.1 <service> for the port type {}", local(call.port_type));
            self.wsdl.port(call.port_type).ok_or_else(|| self.wsdl.lack(&wanted))
        };
        let ports: Vec<&Port> = self.calls.iter().map(port_of).collect::<Result<_, _>>()?;
        let mut partners: Vec<&str> = Vec::new();
        self.calls.iter().for_each(|call| partners.extend((!partners.contains(&call.partner)).then_some(call.partner)));
        let calls_of = |partner| self.calls.iter().zip(&ports).filter(move |(call, _)| call.partner == partner);
        // A track finds services in two files: one for each direction.
        let files_of = |partner, is_inbound| {
            let (own, others): (Vec<_>, Vec<_>) =
                calls_of(partner).partition(|(call, _)| call.is_inbound == is_inbound);
            let mut files = own.into_iter().chain(others).map(|(_, port)| path_of(&port.location));
            let first = files.next().unwrap_or_default();
            (files.find(|file| *file != first).map(|it| Escaped(&it).to_string()), Escaped(&first).to_string())
        };
        let (mut suite, name, case) =
            (Suite::default(), Escaped(self.process.get("name").unwrap_or_default()), Escaped(&self.case));
        suite.line(1, format_args!("<tes:name>{name}, case {case}</tes:name>"));
        suite.line(1, format_args!("<tes:baseURL>http://localhost:7777/ws</tes:baseURL>\n  <tes:deployment>"));
        let (second, first) = files_of(partners[0], true);
        let second = second.map(|file| format!("<tes:partnerWSDL>{file}</tes:partnerWSDL>")).unwrap_or_default();
        suite.line(
            2,
            format_args!(r#"<tes:put name="{name}" type="fixed"><tes:wsdl>{first}</tes:wsdl>{second}</tes:put>"#),
        );
        for &partner in &partners[1..] {
            let (second, first) = files_of(partner, false);
            let second = second.map(|file| format!(r#" partnerWsdl="{file}""#)).unwrap_or_default();
            suite.line(2, format_args!(r#"<tes:partner name="{}" wsdl="{first}"{second}/>"#, Escaped(partner)));
        }
        suite.line(1, format_args!("</tes:deployment>\n  <tes:testCases>\n    <tes:testCase name=\"Case {case}\">"));
        for (at, &partner) in partners.iter().enumerate() {
            let (tag, name) = if at == 0 {
                ("clientTrack", String::new())
            } else {
                ("partnerTrack", format!(r#" name="{}""#, Escaped(partner)))
            };
            suite.line(3, format_args!("<tes:{tag}{name}>"));
            calls_of(partner).for_each(|(call, port)| suite.call(call, port));
            suite.line(3, format_args!("</tes:{tag}>"));
        }
        let prefixes: String =
            (1..).zip(&suite.namespaces).map(|(at, uri)| format!(r#" xmlns:ns{at}="{}""#, Escaped(uri))).collect();
        let head = format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<tes:testSuite xmlns:tes=\"{NAMESPACE}\"{prefixes}>\n"
        );
        Ok(head + &suite.text + "    </tes:testCase>\n  </tes:testCases>\n</tes:testSuite>\n")
    }
}
