//! What the suites in `tests/` share. They compare groupscope with Apache Kafka and its clients.

mod broker;
mod cases;

use std::sync::Mutex;
use std::{env, thread};

pub use broker::OwnBroker;
pub use cases::{Kind, is_left_out, is_picking, pick_named, pick_seeds};

/// One of the variables that the `kafka` suite sets.
pub fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("{name} is not set: run `cargo xtask test kafka`"))
}

/// Whether every case runs, and not only the quick share.
pub fn is_full() -> bool {
    match env::var("GROUPSCOPE_FULL").unwrap_or_default().as_str() {
        "" | "0" => false,
        "1" => true,
        other => panic!("GROUPSCOPE_FULL is `{other}`: write 1 or 0"),
    }
}

/// Works on several items at once, and keeps their order. `work` also gets its worker's number.
pub fn side_by_side<T: Sync, R: Send>(
    workers: usize,
    items: &[T],
    work: impl Fn(usize, &T) -> R + Sync,
) -> Vec<R> {
    let queue = Mutex::new(items.iter().enumerate());
    let next = || queue.lock().expect("taking an item cannot panic").next();
    let done = Mutex::new(Vec::new());
    let serve = |worker| {
        while let Some((place, item)) = next() {
            let result = work(worker, item);
            done.lock().expect("keeping a result cannot panic").push((place, result));
        }
    };
    thread::scope(|scope| (0..workers).for_each(|it| drop(scope.spawn(move || serve(it)))));
    let mut done = done.into_inner().expect("keeping a result cannot panic");
    done.sort_by_key(|(place, _)| *place);
    done.into_iter().map(|(_, result)| result).collect()
}
