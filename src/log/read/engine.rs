//! What the histories of Camunda 7 and Flowable say across records: order within a millisecond, calls, and interruptions.

use super::layout::{Role, Row, present};
use crate::log::events::{CaseId, EventId, Log, LogError, Result, get, quoted, set};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub struct History {
    /// For each event, its place in the engine's own order.
    counters: Vec<u32>,
    /// For the name of a called case, its caller.
    pub callers: FxHashMap<String, CaseId>,
    /// The executions of boundary events, each with its line, and those that have taken a flow.
    boundaries: Vec<(String, u32)>,
    travellers: FxHashSet<String>,
}

impl History {
    /// Unless the export `tells_interruptions`, it looks out for them.
    pub fn take<T: AsRef<str> + Default>(
        &mut self,
        row: &Row<T>,
        (case, line): (CaseId, u32),
        tells_interruptions: bool,
    ) {
        match (row.get(Role::Kind), row.get(Role::Called)) {
            ("callActivity", called) if !present(called).is_empty() => _ = self.callers.insert(called.to_owned(), case),
            _ if tells_interruptions => {}
            ("boundaryEvent", _) => self.boundaries.push((row.get(Role::Execution).to_owned(), line)),
            ("sequenceFlow", _) => _ = self.travellers.insert(row.get(Role::Execution).to_owned()),
            _ => {}
        }
    }

    pub fn count(&mut self, event: EventId, counter: &str) {
        counter.parse().into_iter().for_each(|counter| set(&mut self.counters, event, counter));
    }

    pub fn counter(&self, event: EventId) -> Option<u32> {
        get(&self.counters, event)
    }

    /// A boundary event that interrupts leaves by a flow, on its own execution. What it has cut off would count as done.
    pub fn refuse_interruptions(&self) -> Result<()> {
        let may_have_fired =
            |(execution, _): &&(String, u32)| self.travellers.is_empty() || self.travellers.contains(execution);
        let cause = "this boundary event may have interrupted an activity, and Flowable's REST answer does not say which; \
                     export the table ACT_HI_ACTINST, which has DELETE_REASON_";
        self.boundaries.iter().find(may_have_fired).map_or(Ok(()), |&(_, line)| Err(LogError::at(line, cause)))
    }

    /// Makes each called case a part of its caller's. Returns the new id of each case.
    pub fn join_calls(&mut self, log: &mut Log) -> Vec<CaseId> {
        let all = 0..log.cases.len() as CaseId;
        let caller = |case: &CaseId| self.callers.get(log.case_name(*case)).copied();
        // Cases that call each other in a circle stay apart.
        let root =
            |case| std::iter::successors(Some(case), caller).take(1000).find(|it| caller(it).is_none()).unwrap_or(case);
        let roots: Vec<CaseId> = all.clone().map(root).collect();
        let kept: Vec<CaseId> = all.filter(|&case| roots[case as usize] == case).collect();
        let ids: Vec<CaseId> = roots.iter().map(|root| kept.partition_point(|it| it < root) as CaseId).collect();
        log.cases = kept.iter().map(|&case| std::mem::take(&mut log.cases[case as usize])).collect();
        log.cases.iter_mut().for_each(|case| case.events.clear());
        for (id, event) in (0..).zip(&mut log.events) {
            event.case = ids[event.case as usize];
            log.cases[event.case as usize].events.push(id);
        }
        for column in &mut log.columns {
            column.of_case = kept.iter().map(|&case| get(&column.of_case, case).unwrap_or_default()).collect();
        }
        self.callers.values_mut().for_each(|caller| *caller = ids[*caller as usize]);
        ids
    }
}

/// By Camunda's `canceled` or `ACT_INST_STATE_`, or Flowable's `DELETE_REASON_`, as databases and spreadsheets spell them.
#[inline]
pub fn is_cancelled([flag, state, reason]: [&str; 3], line: u32) -> Result<bool> {
    let is_among = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(flag));
    let is_flagged = match present(flag) {
        "" => false,
        _ if is_among(&["false", "f", "0", "0.0", "no", "n", "falsch"]) => false,
        _ if is_among(&["true", "t", "1", "1.0", "yes", "y", "wahr"]) => true,
        _ => return Err(LogError::at(line, format!("canceled is {}, which is neither true nor false", quoted(flag)))),
    };
    Ok(is_flagged || matches!(state, "2" | "2.0" | "2,0") || !matches!(present(reason), "" | "completed"))
}
