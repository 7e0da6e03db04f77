//! The tab's state, fed with a simulated group as a server would send it.

use groupscope_events::{GroupState, Millis};
use groupscope_sim::{Scenario, Simulation};
use groupscope_trace::file::{Extent, Saved, Update};
use groupscope_trace::{Stimulus, Trace};
use groupscope_wire::ApiKey;
use wasm_bindgen_test::wasm_bindgen_test;
use yew::Callback;

use super::api::{Failure, Fault, FaultPlan, Group, Overview};
use super::faults::{Faults, FaultsProps};
use super::state::State;
use crate::test_view::View;
use crate::viewer::{Mode, Move, Viewer};
use crate::views::{Source, Timeline, TimelineProps};

const BEGAN_UNIX_MS: u64 = 1_700_000_000_000;
const SCENARIO: &str = "version = 1\nduration = '90s'\ntopics.orders = 4\n\
    events = [{at=0, start='a'}, {at='20s', start='b'}, {at='50s', start='c'}]";

#[wasm_bindgen_test]
fn following_shows_the_present_and_redraws_only_for_new_steps() {
    let mut state = watching(10_000);
    append(&mut state, 40_000);
    let moment = viewer(&state).moment.clone();
    assert_eq!((moment.now.generation, moment.now.state), (2, Some(GroupState::Stable)));

    append(&mut state, 40_001);
    assert_eq!(viewer(&state).cursor.at_ms, 40_001);
    assert!(viewer(&state).moment == moment);
    assert!(!state.hear_overview(Ok(overview(&["checkout"]))));
}

#[wasm_bindgen_test]
fn a_held_view_stays_while_steps_arrive_and_stepping_on_reaches_the_present() {
    let mut state = watching(10_000);
    state.go(Move::Seek(8000));
    let (moment, selected) = (viewer(&state).moment.clone(), viewer(&state).selected);
    append(&mut state, 70_000);
    assert!(viewer(&state).moment == moment);
    assert_eq!((viewer(&state).selected, viewer(&state).behind_ms()), (selected, 62_000));

    let generations = [(); 3].map(|()| {
        state.go(Move::RunToStable);
        (viewer(&state).moment.now.generation, viewer(&state).is_following)
    });
    assert_eq!(generations, [(2, false), (3, false), (3, true)]);
}

#[wasm_bindgen_test]
fn every_selection_that_a_trim_keeps_is_found_again() {
    let (full, short) = (recorded(40_000), trimmed(15_000, 45_000));
    let first_kept = full.trace.step_at(14_999) + 1;
    for step in first_kept..full.trace.steps.len() {
        let mut state = watching(40_000);
        state.go(Move::Jump(step));
        hear(&mut state, None, short.clone());
        let viewer = viewer(&state);
        assert!(!viewer.is_outdated() && !viewer.is_following);
        assert_eq!([viewer.selected, viewer.cursor.step], [step - first_kept + 1; 2]);
        assert_eq!(viewer.cursor.at_ms, full.trace.steps[step].at_ms - 15_000);
    }
}

#[wasm_bindgen_test]
fn a_selection_that_a_trim_drops_stays_until_the_viewer_moves_on() {
    let mut state = watching(40_000);
    state.go(Move::Seek(8000));
    let moment = viewer(&state).moment.clone();
    hear(&mut state, None, trimmed(15_000, 70_000));
    assert!(viewer(&state).is_outdated() && viewer(&state).moment == moment);
    assert_eq!(viewer(&state).behind_ms(), 62_000);

    state.go(Move::Seek(40_000));
    state.go(Move::Step);
    assert!(!viewer(&state).is_outdated());
    assert_eq!(viewer(&state).cursor.at_ms, 50_000 - 15_000, "c's start comes next");
}

#[wasm_bindgen_test]
fn a_rewritten_end_leaves_the_cursor_inside_the_trace() {
    let mut state = watching(40_000);
    state.go(Move::Hold);
    let mut nothing = recorded(41_000);
    let after = Extent { clients: nothing.trace.clients.len(), steps: 5 };
    nothing.trace.clients.clear();
    nothing.trace.steps.clear();
    hear(&mut state, Some(after), nothing);
    assert_eq!((viewer(&state).cursor.step, viewer(&state).cursor.at_ms), (4, 40_000));
    assert!(viewer(&state).selected <= 4);
}

#[wasm_bindgen_test]
fn an_update_that_does_not_fit_is_reported_and_the_whole_trace_is_asked_for() {
    let mut state = watching(10_000);
    hear(&mut state, Some(Extent { clients: 99, steps: 0 }), recorded(20_000));
    assert!(state.trace_problem.is_some());
    assert_eq!(viewer(&state).cursor.at_ms, 10_000);
    assert_eq!(state.wanted().unwrap().cursor, None);
    hear(&mut state, None, recorded(20_000));
    assert_eq!((&state.trace_problem, viewer(&state).cursor.at_ms), (&None, 20_000));
}

#[wasm_bindgen_test]
fn an_answer_about_the_group_before_is_ignored() {
    let mut state = watching(10_000);
    state.hear_overview(Ok(overview(&["audit", "checkout"])));
    let asked = state.wanted().unwrap();
    assert_eq!(asked.group, "checkout");
    state.choose("audit".to_owned());
    state.hear_update(&asked, Ok(Update::new("late".to_owned(), None, recorded(20_000))));
    assert_eq!(viewer(&state).cursor.at_ms, 10_000);
    assert_eq!(state.wanted().map(|it| (it.group, it.cursor)), Some(("audit".to_owned(), None)));
}

#[wasm_bindgen_test]
fn a_group_ends_when_its_server_goes_or_leaves_it_out_twice() {
    let mut state = watching(10_000);
    let (there, absent) = (Ok(overview(&["checkout"])), Ok(overview(&["audit"])));
    for (heard, mode) in [
        (Err(Failure::Unreachable), Mode::Ended),
        (there.clone(), Mode::Live),
        (absent.clone(), Mode::Live),
        (absent, Mode::Ended),
        (there, Mode::Live),
    ] {
        state.hear_overview(heard);
        assert_eq!((state.mode(), state.wanted().is_some()), (mode, mode == Mode::Live));
        assert_eq!(viewer(&state).cursor.at_ms, 10_000);
    }
}

#[wasm_bindgen_test]
fn a_bad_file_changes_nothing_and_a_good_one_hides_the_group() {
    let mut state = watching(10_000);
    let text = recorded(40_000).write();
    state.open("cut.json".to_owned(), Ok(text[..500].to_owned()));
    assert!(state.file_problem.as_ref().unwrap().starts_with("Cannot open cut.json: line "));
    assert_eq!((state.mode(), viewer(&state).cursor.at_ms), (Mode::Live, 10_000));

    state.open("whole.json".to_owned(), Ok(text));
    assert_eq!((state.mode(), viewer(&state).cursor.at_ms), (Mode::File, 40_000));
    assert_eq!((state.wanted(), &state.file_problem), (None, &None));
}

#[wasm_bindgen_test]
async fn the_timeline_starts_at_the_first_step() {
    let mut late = recorded(10_000);
    late.trace.steps.iter_mut().for_each(|step| step.at_ms += 61_000);
    late.trace.end_ms += 61_000;
    let mut state = State::default();
    state.open(String::new(), Ok(late.write()));
    let recording = viewer(&state).recording();
    let props = TimelineProps {
        children: Default::default(),
        recording,
        at_ms: 0,
        duration_ms: 71_000,
        on_seek: Callback::noop(),
    };
    let view = View::<Timeline>::mount(props).await;
    assert_eq!(view.texts(".axis [x='10.00%'] span"), ["1 min 2 s"]);
}

#[wasm_bindgen_test]
async fn a_pending_fault_says_whom_it_hits() {
    let fault = |id, count, group: Option<&str>, delay_ms, error| {
        let (api, group) = (ApiKey::HEARTBEAT.to_string(), group.map(str::to_owned));
        Fault { id, count, plan: FaultPlan { api, group, member: None, delay_ms, error } }
    };
    let pending = vec![
        fault(1, 1, Some("checkout"), Some(2500), None),
        fault(2, 3, Some("audit"), Some(10), Some(999)),
        fault(3, 1, None, None, Some(999)),
    ];
    let group = overview(&["checkout"]).groups.remove(0);
    let props = FaultsProps { group, pending, refusal: None, act: Callback::noop() };
    assert_eq!(
        View::<Faults>::mount(props).await.texts("li span"),
        [
            "The next Heartbeat waits 2.5 s",
            "Each of the next 3 Heartbeat requests in audit waits 10 ms, then fails with error 999",
            "The next Heartbeat in any group fails with error 999",
        ]
    );
}

fn viewer(state: &State) -> &Viewer {
    state.viewer().unwrap()
}

fn overview(ids: &[&str]) -> Overview {
    let groups = ids.iter().map(|id| Group { id: (*id).to_owned(), ..Group::default() });
    Overview { groups: groups.collect(), ..Overview::default() }
}

fn watching(until_ms: Millis) -> State {
    let mut state = State::default();
    state.hear_overview(Ok(overview(&["checkout"])));
    hear(&mut state, None, recorded(until_ms));
    state
}

fn append(state: &mut State, until_ms: Millis) {
    let extent = |trace: &Trace| Extent { clients: trace.clients.len(), steps: trace.steps.len() };
    let after = extent(viewer(state).reel().trace());
    let mut news = recorded(until_ms);
    news.trace.clients.drain(..after.clients);
    news.trace.steps.drain(..after.steps);
    hear(state, Some(after), news);
}

fn hear(state: &mut State, after: Option<Extent>, news: Saved) {
    let asked = state.wanted().unwrap();
    state.hear_update(&asked, Ok(Update::new(news.trace.end_ms.to_string(), after, news)));
}

fn recorded(until_ms: Millis) -> Saved {
    thread_local! {
        static TRACE: Trace = Simulation::run(Scenario::parse(SCENARIO).unwrap()).unwrap().trace().clone();
    }
    let mut trace = TRACE.with(Trace::clone);
    trace.steps.retain(|step| step.at_ms <= until_ms);
    trace.end_ms = until_ms;
    Saved { trace, began_unix_ms: Some(BEGAN_UNIX_MS), is_trimmed: false }
}

/// The first step, and those from `from_ms` on, which becomes time 0.
fn trimmed(from_ms: Millis, until_ms: Millis) -> Saved {
    let mut trace = recorded(until_ms).trace;
    trace.steps.drain(1..=trace.step_at(from_ms - 1));
    for step in &mut trace.steps[1..] {
        step.at_ms -= from_ms;
        if let Stimulus::Message(message) = &mut step.stimulus {
            message.request = None;
        }
    }
    trace.end_ms -= from_ms;
    Saved { trace, began_unix_ms: Some(BEGAN_UNIX_MS + from_ms), is_trimmed: true }
}
