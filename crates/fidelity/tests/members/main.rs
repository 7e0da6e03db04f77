//! Simulated members against the clients that they imitate. Each plays the same story against
//! Apache Kafka, behind a proxy that writes down what it sends.

mod defaults;
mod outsider;
mod proxy;
mod reactions;
mod real;
mod scene;
mod simulated;
mod stories;
mod timeline;
mod transcript;

use std::sync::Mutex;
use std::thread;

fn variable(name: &str) -> String {
    std::env::var(name)
        .unwrap_or_else(|_| panic!("{name} is not set; run `cargo xtask test kafka`"))
}

/// Stories mostly wait, so more of them run at once than there are cores. Keeps the order.
fn side_by_side<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    const AT_ONCE: usize = 12;
    let (queue, done) = (Mutex::new(items.iter().enumerate()), Mutex::new(Vec::new()));
    let next = || queue.lock().unwrap().next();
    thread::scope(|scope| {
        for _ in 0..AT_ONCE {
            scope.spawn(|| {
                while let Some((place, item)) = next() {
                    let result = work(item);
                    done.lock().unwrap().push((place, result));
                }
            });
        }
    });
    let mut done = done.into_inner().unwrap();
    done.sort_by_key(|(place, _)| *place);
    done.into_iter().map(|(_, result)| result).collect()
}
