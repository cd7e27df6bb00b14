//! A place/transition net in PNML. Where a step waits for places to be empty, each of them gets a
//! complement, which is marked while it is not.

use super::{each_firing, place_in_words, task_in};
use crate::behaviour::{Budget, Graph, Marking, Net, PlaceId, Step, compile};
use crate::model::Model;
use crate::read::Escaped;
use std::collections::BTreeSet;
use std::fmt::Write;

/// If `step` finishes the run, a place that stays marked, as by a message that nobody takes.
fn left_at_finish(net: &Net, step: &Step, before: &Marking) -> Option<PlaceId> {
    let mut after = before.clone();
    net.fire(step, &mut after);
    let is_finished = !net.has_token(&after) && net.enabled(&after).next().is_none();
    is_finished.then(|| after.places().next()).flatten()
}

/// The places that need a complement, or what no such net can do.
fn complemented(model: &Model, net: &Net, budget: Budget) -> Result<BTreeSet<PlaceId>, String> {
    let refusal = |step: &Step, what: &str| format!("PNML cannot express {}, which {what}", model[step.node].element);
    for (step, special) in net.steps.iter().map(|step| (step, step.special())) {
        if special.join.is_some() {
            return Err(refusal(step, "waits for the tokens that can still come"));
        } else if net.relays_of(step).next().is_some() || !special.needs_occupied.is_empty() {
            return Err(refusal(step, "acts on whatever else is running"));
        }
    }
    let zones = net.steps.iter().flat_map(|step| &step.special().needs_empty);
    let tested: BTreeSet<PlaceId> = zones.flat_map(|&zone| &net.zone(zone).places).copied().collect();
    let mut fault = None;
    if net.steps.iter().any(|step| step.special.is_some())
        || net.places.iter().any(|place| place.merges || !place.role.is_token())
    {
        each_firing(net, &Graph::complete(net, budget)?, |step, marking| {
            let left = |place: PlaceId| {
                marking.count(place) - step.takes.iter().find(|arc| arc.0 == place).map_or(0, |arc| arc.1)
            };
            let is_doubled = |&&(place, count): &&(PlaceId, u32)| {
                left(place) + count > 1 && (tested.contains(&place) || net.place(place).merges)
            };
            if step
                .special()
                .clears
                .iter()
                .flat_map(|&zone| marking.places_in(net.zone(zone)))
                .any(|place| left(place) > 0)
            {
                fault.get_or_insert_with(|| refusal(step, "removes the tokens of others"));
            } else if let Some(&(place, _)) = step.gives.iter().find(is_doubled) {
                fault.get_or_insert_with(|| {
                    refusal(step, &format!("can put a second token {}", place_in_words(model, net, place)))
                });
            } else if let Some(place) = left_at_finish(net, step, marking) {
                let place = place_in_words(model, net, place);
                fault.get_or_insert_with(|| {
                    format!("PNML cannot express with one final marking that a run may finish with something {place}")
                });
            }
        });
    }
    fault.map_or(Ok(tested), Err)
}

pub fn pnml(model: &Model, budget: Budget) -> Result<String, String> {
    let net = compile(model, false);
    let (tested, initial) = (complemented(model, &net, budget)?, net.marking(&net.initial));
    let mut text = String::from(concat!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<pnml xmlns=\"http://www.pnml.org/version-2009/grammar/pnml\">\n",
        "  <net id=\"net\" type=\"http://www.pnml.org/version-2009/grammar/ptnet\">\n    <page id=\"page\">\n",
    ));
    let own = (0..net.places.len() as PlaceId).map(|place| ('p', place, "", initial.count(place)));
    for (kind, place, prefix, tokens) in
        own.chain(tested.iter().map(|&place| ('c', place, "nothing ", u32::from(!initial.has(place)))))
    {
        let marking =
            if tokens > 0 { format!("<initialMarking><text>{tokens}</text></initialMarking>") } else { String::new() };
        let name = place_in_words(model, &net, place);
        _ = writeln!(
            text,
            r#"      <place id="{kind}{place}"><name><text>{prefix}{}</text></name>{marking}</place>"#,
            Escaped(&name)
        );
    }
    for (at, step) in net.steps.iter().enumerate() {
        // ProM's mark for a transition that no log shows, which other tools know too.
        let (name, mark) = match task_in(model, step) {
            Some(label) => (label, ""),
            None => {
                (model[step.node].element.name(), r#"<toolspecific tool="ProM" version="6.4" activity="$invisible$"/>"#)
            }
        };
        _ = writeln!(
            text,
            r#"      <transition id="t{at}"><name><text>{}</text></name>{mark}</transition>"#,
            Escaped(&name)
        );
        let needs: BTreeSet<PlaceId> =
            step.special().needs_empty.iter().flat_map(|&zone| &net.zone(zone).places).copied().collect();
        let [raised, lowered] =
            [step.raises().collect::<BTreeSet<_>>(), step.lowers().collect()].map(|places| &places & &tested);
        let complements = [&needs | &raised, &(&needs - &raised) | &lowered];
        for (is_input, arcs, complements) in
            [(true, &step.takes, &complements[0]), (false, &step.gives, &complements[1])]
        {
            for (place, count) in arcs
                .iter()
                .map(|(place, count)| (format!("p{place}"), *count))
                .chain(complements.iter().map(|it| (format!("c{it}"), 1)))
            {
                let (source, target) = if is_input { (place, format!("t{at}")) } else { (format!("t{at}"), place) };
                let weight =
                    if count > 1 { format!("<inscription><text>{count}</text></inscription>") } else { String::new() };
                _ = writeln!(
                    text,
                    r#"      <arc id="{source}-{target}" source="{source}" target="{target}">{weight}</arc>"#
                );
            }
        }
    }
    let last: String =
        tested.iter().map(|place| format!(r#"<place idref="c{place}"><text>1</text></place>"#)).collect();
    Ok(text
        + &format!("    </page>\n    <finalmarkings><marking>{last}</marking></finalmarkings>\n  </net>\n</pnml>\n"))
}
