//! Finds the processes that a BPEL process invokes, and connects them all by channels.

use super::service::{Channel, Exchange, ExchangeKind, Fault, PartnerLink};
use super::{Callee, Defect, DefectKind, Kind, Model, NodeId, Project};
use rustc_hash::FxHashMap;
use std::path::Path;

/// A partner link of one member leads to another member.
struct Binding<'a> {
    caller: usize,
    link: &'a PartnerLink,
    provider: usize,
}

#[derive(Default)]
pub struct Composition<'a> {
    /// The members after the first, which is the model itself.
    pub partners: Vec<&'a Callee>,
    members: Vec<(&'a str, &'a Model)>,
    bindings: Vec<Binding<'a>>,
    notes: Vec<String>,
}

fn fits(needing: &PartnerLink, offering: &PartnerLink) -> bool {
    needing.needs.iter().any(|port| port.is_certain() && offering.offers.contains(port))
}

impl<'a> Composition<'a> {
    pub fn of(model: &'a Model, file: &'a str, project: &'a Project) -> Self {
        let mut all = Self { members: vec![(file, model)], ..Self::default() };
        let mut caller = 0;
        while let Some(&(_, model)) = all.members.get(caller) {
            for link in model.partner_links().iter().filter(|link| !link.needs.is_empty()) {
                let provider = all.client(caller, link).or_else(|| all.provider(caller, link, project));
                all.bindings.extend(provider.map(|provider| Binding { caller, link, provider }));
            }
            caller += 1;
        }
        all.break_circle();
        all
    }

    /// Whether the caller can start the provider.
    fn starts(&self, &Binding { caller, link, provider }: &Binding) -> bool {
        let invoked = self.members[caller].1.exchanges().filter(|(_, it)| it.kind.invokes() && it.partner == link.name);
        let mut starts =
            self.members[provider].1.exchanges().filter(|(_, it)| it.kind == ExchangeKind::Receive { starts: true });
        starts.any(|(_, start)| invoked.clone().any(|(_, it)| it.operation == start.operation))
    }

    /// If only those that the model starts would start it, nothing would happen, and every rule would hold.
    /// Then such a call is to another instance, which is taken for the outside world.
    fn break_circle(&mut self) {
        let (starting, mut others): (Vec<_>, Vec<_>) =
            std::mem::take(&mut self.bindings).into_iter().partition(|it| self.starts(it));
        let mut runs: Vec<bool> =
            (0..self.members.len()).map(|member| starting.iter().all(|it| it.provider != member)).collect();
        while let Some(binding) = starting.iter().find(|it| runs[it.caller] && !runs[it.provider]) {
            runs[binding.provider] = true;
        }
        others.extend(starting.into_iter().filter(|it| runs[0] || it.provider != 0));
        self.bindings = others;
    }

    /// A callback goes to the member that has called by the same partner link.
    fn client(&self, caller: usize, link: &PartnerLink) -> Option<usize> {
        let has_called = |it: &&Binding| it.provider == caller && fits(it.link, link) && fits(link, it.link);
        self.bindings.iter().find(has_called).map(|binding| binding.caller)
    }

    /// The only other process that offers the port, or else the only one in the caller's folder.
    fn provider(&mut self, caller: usize, link: &'a PartnerLink, project: &'a Project) -> Option<usize> {
        let (own, (root, model)) = (self.members[caller].0, self.members[0]);
        let known = link.needs.iter().filter(|port| port.is_certain()).filter_map(|port| project.ports.get(port));
        let mut found: Vec<(&str, Option<&Callee>)> = known.flatten().map(|it| (&*it.file, Some(it))).collect();
        found.extend(model.partner_links().iter().any(|offering| fits(link, offering)).then_some((root, None)));
        found.retain(|(file, _)| *file != own);
        found.sort_by_key(|(file, _)| *file);
        found.dedup_by_key(|(file, _)| *file);
        let mut near = found.iter().filter(|(file, _)| Path::new(file).parent() == Path::new(own).parent());
        let (file, callee) = match (&found[..], near.next(), near.next()) {
            ([], ..) => return None,
            ([only], ..) | (_, Some(only), None) => *only,
            ([(one, _), (other, _), ..], ..) => {
                let (name, count) = (&link.name, found.len());
                let whose = if caller == 0 { String::new() } else { format!(" of {own}") };
                self.notes.push(format!(
                    "the partner {name}{whose} is taken for the outside world: {count} processes offer its port, such as {one} and {other}"
                ));
                return None;
            }
        };
        self.members.iter().position(|(member, _)| *member == file).or_else(|| {
            self.partners.push(callee?);
            self.members.push((file, &callee?.model));
            Some(self.members.len() - 1)
        })
    }

    /// `whole` has a copy of the process of each member, in their order.
    pub fn connect(self, whole: &mut Model) {
        whole.notes.extend(self.notes);
        if self.bindings.is_empty() {
            return;
        }
        let mut exchanges: FxHashMap<NodeId, Vec<(NodeId, Exchange)>> = FxHashMap::default();
        whole
            .exchanges()
            .for_each(|(node, it)| exchanges.entry(whole.process_of(node)).or_default().push((node, it.clone())));
        let of = |member: usize| exchanges.get(&whole.processes[member]).map_or(&[][..], Vec::as_slice);
        let exchanges: Vec<_> = (0..self.members.len()).map(of).collect();
        let mut wiring = Wiring { whole, channels: FxHashMap::default() };
        let mut bound = Vec::new();
        for &Binding { caller, link, provider } in &self.bindings {
            let (file, model) = self.members[provider];
            let is_offered = |name: &str| model.partner_links().iter().any(|it| *it.name == *name && fits(link, it));
            let served: Vec<_> =
                exchanges[provider].iter().filter(|(_, it)| !it.kind.invokes() && is_offered(&it.partner)).collect();
            for (invoke, exchange) in
                exchanges[caller].iter().filter(|(_, it)| it.kind.invokes() && it.partner == link.name)
            {
                let same: Vec<_> =
                    served.iter().copied().filter(|(_, it)| it.operation == exchange.operation).collect();
                bound.extend(same.iter().map(|(_, it)| (provider, &it.partner)));
                wiring.invoke(*invoke, exchange, &same, file);
            }
        }
        for (member, exchanges) in exchanges.iter().enumerate() {
            wiring.close(member, exchanges, |partner| bound.iter().any(|it| it.0 == member && **it.1 == *partner));
        }
    }
}

struct Wiring<'m> {
    whole: &'m mut Model,
    /// By a node at one end, and for a reply its fault or the empty name.
    channels: FxHashMap<(NodeId, Option<Box<str>>), Channel>,
}

fn add(channels: &mut Vec<Channel>, channel: Channel) {
    if !channels.contains(&channel) {
        channels.push(channel);
    }
}

impl Wiring<'_> {
    fn channel(&mut self, node: NodeId, reply: Option<&str>) -> Channel {
        let next = self.channels.len() as Channel;
        *self.channels.entry((node, reply.map(Into::into))).or_insert(next)
    }

    /// `served` are the provider's receives and replies for the operation.
    fn invoke(&mut self, invoke: NodeId, exchange: &Exchange, served: &[&(NodeId, Exchange)], file: &str) {
        let first = served.iter().find(|(_, it)| matches!(it.kind, ExchangeKind::Receive { .. })).map(|it| it.0);
        let (key, waits) = (first.unwrap_or(invoke), exchange.kind == ExchangeKind::Request);
        let (request, reply) = (self.channel(key, None), self.channel(key, Some("")));
        if first.is_none() {
            let (element, operation) = (self.whole[invoke].element.clone(), &exchange.operation);
            let message = format!("{element} invokes {operation}, which {file} never receives");
            let remedy = "receive the operation there, or invoke another".into();
            self.whole.defects.push(Defect { kind: DefectKind::Misdeclared, element, message, remedy });
        }
        let service = self.whole.service_mut(invoke);
        service.gives.push(request);
        service.takes.extend(waits.then_some(reply));
        // What the WSDL says may happen now happens only if the partner does it.
        let faults = service.faults.clone();
        service.faults.retain(|fault| fault.code.is_some());
        for (node, other) in served {
            match &other.kind {
                ExchangeKind::Receive { .. } => add(&mut self.whole.service_mut(*node).takes, request),
                ExchangeKind::Reply { fault: None } if waits => add(&mut self.whole.service_mut(*node).gives, reply),
                ExchangeKind::Reply { fault: Some(name) } if waits => {
                    let channel = self.channel(key, Some(name));
                    add(&mut self.whole.service_mut(*node).gives, channel);
                    let wanted = faults.iter().any(|it| it.name.as_ref() == Some(name)).then_some(name);
                    let mut codes: Vec<_> =
                        faults.iter().filter(|it| it.name.as_ref() == wanted).map(|it| it.code.clone()).collect();
                    codes.extend(codes.is_empty().then_some(None));
                    let refusals = &mut self.whole.service_mut(invoke).refusals;
                    refusals.retain(|known| known.0 != channel);
                    refusals.extend(codes.into_iter().map(|code| (channel, Fault { name: Some(name.clone()), code })));
                }
                _ => {}
            }
        }
    }

    /// On a link that `is_bound`, nothing comes from the outside world. A process that others start waits for them.
    fn close(&mut self, member: usize, exchanges: &[(NodeId, Exchange)], is_bound: impl Fn(&str) -> bool) {
        let starts = exchanges.iter().filter(|(_, it)| it.kind == ExchangeKind::Receive { starts: true });
        let takes = |(node, _): &(NodeId, Exchange)| self.whole.service(*node).takes.clone();
        let mut starting: Vec<Channel> = starts.clone().flat_map(takes).collect();
        if member == 0 && starts.clone().any(|start| takes(start).is_empty()) {
            starting.clear();
        }
        for (node, exchange) in exchanges {
            let is_closed = match exchange.kind {
                ExchangeKind::Receive { starts: true } if starting.is_empty() => false,
                ExchangeKind::Receive { starts: true } if self.whole[*node].kind == Kind::Catch => true,
                ExchangeKind::Receive { .. } => is_bound(&exchange.partner),
                _ => false,
            };
            if is_closed && self.whole.service(*node).takes.is_empty() {
                let silent = self.channel(*node, None);
                self.whole.service_mut(*node).takes.push(silent);
            }
        }
        let start = self.whole[self.whole.processes[member]].contents[0];
        starting.into_iter().for_each(|channel| add(&mut self.whole.service_mut(start).takes, channel));
    }
}
