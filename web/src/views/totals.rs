//! What the group's rebalances have cost, up to the cursor.

use groupscope_trace::words;
use yew::prelude::*;

use super::{Cursor, Source};

pub(crate) fn totals(source: &dyn Source, Cursor { step, at_ms }: Cursor) -> Html {
    let analysis = source.analysis();
    let is_known = source.shows_ownership() && !source.trace().is_untimed;
    let starts = analysis.rebalances().iter().filter_map(|rebalance| rebalance.start.as_ref());
    let begun = starts.chain(analysis.open_rebalance()).filter(|start| start.step <= step);
    let unread_ms = analysis.ownership().unread_partition_ms(at_ms);
    html! {
        <>
            <span>{words::count(begun.count(), "rebalance")}</span>
            if is_known {
                <span>{format!("{} moved", words::figure(analysis.ownership().moved(at_ms)))}</span>
                <span title="Time in which a partition had no reader, since the first assignment">
                    <i class="hatch" />{format!("{} unread, summed over partitions", words::span(unread_ms))}
                </span>
            } else {
                <span>{"who read what is not shown in full"}</span>
            }
        </>
    }
}
