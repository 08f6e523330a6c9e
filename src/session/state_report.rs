//! Collects the records for the `view` report. The report contains no timestamp, so that equal
//! stores produce equal reports.

use crate::context::Context;
use crate::error::Result;
use crate::memory::{
    MemoryQuality, RecordView, ViewDetail, build_active_filter, build_views_with_freshness,
};
use crate::store::records::{AnyRecord, Session, TaskStatus};
use crate::store::{RecordFilter, RecordKind, Store, Stored};
use crate::task::HandoffView;

const MAX_RECORDS_PER_KIND: u32 = 200;
/// The maximum number of records in the diagram, which keeps the diagram within Mermaid's size
/// limit.
const MAX_DIAGRAM_RECORDS: usize = 80;
const MAX_SESSIONS: u32 = 20;
const MAX_HANDOFFS: u32 = 20;

/// The kinds of records in a report, in the order of its sections.
pub const REPORTED_KINDS: [RecordKind; 5] = [
    RecordKind::Task,
    RecordKind::Note,
    RecordKind::Failure,
    RecordKind::Decision,
    RecordKind::Strategy,
];

/// The most recently changed records of the store.
#[derive(Debug)]
pub struct StateReport {
    /// The records, grouped in the order of [`REPORTED_KINDS`].
    pub records: Vec<RecordView>,
    /// The kinds that have more records than `records` contains.
    pub truncated_kinds: Vec<RecordKind>,
    pub diagram_nodes: Vec<DiagramNode>,
    pub handoffs: Vec<HandoffView>,
    pub sessions: Vec<ReportedSession>,
}

/// A record in the diagram of a report.
#[derive(Debug)]
pub struct DiagramNode {
    /// The index of the record in [`StateReport::records`].
    pub record_index: usize,
    /// The abbreviated id and the title of the record's task.
    pub task: Option<(String, String)>,
}

/// A session in the report, with abbreviated session and task ids.
#[derive(Debug)]
pub struct ReportedSession {
    pub id: String,
    pub task_id: Option<String>,
    pub agent: String,
    pub session: Session,
}

/// Collects the state report, and computes the memory quality of the reported records.
pub fn collect_state_report(context: &Context) -> Result<(StateReport, MemoryQuality)> {
    let store = Store::open_or_empty(&context.workspace)?;
    let mut stored_records = Vec::new();
    let mut truncated_kinds = Vec::new();
    for kind in REPORTED_KINDS {
        let mut filter = build_active_filter(kind, MAX_RECORDS_PER_KIND);
        if kind == RecordKind::Task {
            filter = filter.with_statuses(&TaskStatus::UNFINISHED);
        }
        stored_records.extend(store.list_any_records(kind, &filter)?);
        if store.count_records(kind, &filter)? > MAX_RECORDS_PER_KIND as usize {
            truncated_kinds.push(kind);
        }
    }

    let records =
        build_views_with_freshness(context, &store, &stored_records, ViewDetail::Summary)?;
    let quality = MemoryQuality::from_records(&records);
    let handoffs = store.list_records(&RecordFilter::newest(MAX_HANDOFFS))?;
    let report = StateReport {
        records,
        truncated_kinds,
        diagram_nodes: list_diagram_nodes(&store, &stored_records),
        handoffs: HandoffView::from_records(&store, &handoffs),
        sessions: list_reported_sessions(&store)?,
    };
    Ok((report, quality))
}

/// Returns a diagram node for each of the leading entries in `records`, excluding notes.
fn list_diagram_nodes(store: &Store, records: &[Stored<AnyRecord>]) -> Vec<DiagramNode> {
    let drawn_records =
        records.iter().enumerate().filter(|(_, record)| record.id.kind != RecordKind::Note);
    let mut nodes = Vec::new();
    for (record_index, record) in drawn_records.take(MAX_DIAGRAM_RECORDS) {
        let task = record.get_task_id().and_then(|task_id| store.get_any_record(task_id).ok()?);
        let task = task.map(|task| (store.abbreviate_id(task.id), task.format_headline()));
        nodes.push(DiagramNode { record_index, task });
    }
    nodes
}

fn list_reported_sessions(store: &Store) -> Result<Vec<ReportedSession>> {
    let mut sessions = Vec::new();
    for stored in store.list_records::<Session>(&RecordFilter::newest(MAX_SESSIONS))? {
        sessions.push(ReportedSession {
            id: store.abbreviate_id(stored.id),
            task_id: stored.task.map(|task_id| store.abbreviate_id(task_id)),
            agent: stored.meta.agent,
            session: stored.record,
        });
    }
    Ok(sessions)
}
