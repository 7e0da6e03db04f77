//! The parts of a module that are fetched when they are first used.
//!
//! A part holds the code and data that only its link function leads to. Unless the build has the
//! feature `parts`, every part is there from the start.

use std::cell::Cell;

use groupscope_deferred::IS_SPLIT;
use wasm_split_helpers::SplitLoaderError;
use yew::prelude::*;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Part {
    /// Whatever it takes to run any scenario but the first example. The next five come with it.
    #[cfg(feature = "site")]
    Simulator,
    /// Whatever it takes to change the scenario.
    #[cfg(feature = "site")]
    Editing,
    /// The same code as `Editing`, under the name that its panel goes by.
    #[cfg(feature = "site")]
    Results,
    #[cfg(feature = "site")]
    Compare,
    #[cfg(feature = "site")]
    Lessons,
    #[cfg(feature = "site")]
    Schemes,
    #[cfg(feature = "site")]
    Explain,
    /// The same code as `Readers`, for the bytes in a widget.
    #[cfg(feature = "site")]
    Frames,
    /// Explain's readers of bytes, captures, logs and tables.
    #[cfg(feature = "site")]
    Readers,
    /// What works out a group's history from what they read.
    #[cfg(feature = "site")]
    Inference,
    /// Explain's replacing of names, rehearsal and saving.
    #[cfg(feature = "site")]
    Sharing,
    /// Saving the playground's run.
    #[cfg(feature = "site")]
    Pcapng,
    /// Live's rebalances, findings and files.
    #[cfg(feature = "live")]
    Extras,
}

thread_local! {
    /// A bit for each part. Code is shared by all who use the module, and so is this.
    static LOADED: Cell<u32> = const { Cell::new(0) };
}

macro_rules! part {
    ($name:ident $body:block) => {
        #[cfg(feature = "parts")]
        #[wasm_split_helpers::wasm_split($name, fallible)]
        fn $name() -> Result<(), SplitLoaderError> {
            $body;
            Ok(())
        }

        #[cfg(not(feature = "parts"))]
        async fn $name() -> Result<(), SplitLoaderError> {
            $body;
            Ok(())
        }
    };
}

#[cfg(feature = "site")]
part!(simulator {
    // Every core crate that defers something belongs here.
    groupscope_assign::link_deferred();
    groupscope_member::link_deferred();
    groupscope_sim::link_deferred();
    groupscope_wire::link_deferred();
    groupscope_coordinator::link_deferred();
});
#[cfg(feature = "site")]
part!(lessons {
    crate::lessons::link_deferred();
});
#[cfg(feature = "site")]
part!(editing {
    crate::playground::link_deferred();
});
#[cfg(feature = "site")]
part!(compare {
    groupscope_lesson::link_comparing();
    crate::compare::link_deferred();
});
#[cfg(feature = "site")]
part!(schemes {
    groupscope_lesson::link_schemes();
    crate::schemes::link_deferred();
});
#[cfg(feature = "live")]
part!(extras {
    groupscope_trace::link_imports();
    crate::live::link_deferred();
    crate::saving::link_deferred();
});
#[cfg(feature = "site")]
part!(explain {
    groupscope_trace::link_deferred();
    groupscope_trace::link_imports();
    groupscope_wire::link_deferred();
    crate::explain::link_deferred();
});
#[cfg(feature = "site")]
part!(readers {
    groupscope_wire::link_deferred();
    groupscope_lesson::link_pasting();
    crate::explain::reading::link_deferred();
    crate::lab::pasted::link_deferred();
});
#[cfg(feature = "site")]
part!(inference {
    crate::explain::inference::link_deferred();
});
#[cfg(feature = "site")]
part!(sharing {
    // A rehearsal's settings are validated.
    groupscope_member::link_deferred();
    crate::explain::sharing::link_deferred();
    crate::saving::link_deferred();
});
#[cfg(feature = "site")]
part!(pcapng {
    crate::saving::link_deferred();
});

impl Part {
    pub(crate) fn is_loaded(self) -> bool {
        LOADED.get() & self.bit() != 0 || (!IS_SPLIT && self.styles().is_none())
    }

    /// Tells `done` whether it worked.
    pub(crate) fn load(self, done: Callback<bool>) {
        yew::platform::spawn_local(async move { done.emit(self.fetch().await) });
    }

    /// Whether it worked. A part is fetched once, or again after a failure.
    pub(crate) async fn fetch(self) -> bool {
        #[cfg(feature = "site")]
        let companions = self.fetch_companions();
        let outcome = match self {
            #[cfg(feature = "site")]
            Self::Simulator => simulator().await,
            #[cfg(feature = "site")]
            Self::Editing | Self::Results => editing().await,
            #[cfg(feature = "site")]
            Self::Compare => compare().await,
            #[cfg(feature = "site")]
            Self::Lessons => lessons().await,
            #[cfg(feature = "site")]
            Self::Schemes => schemes().await,
            #[cfg(feature = "site")]
            Self::Explain => explain().await,
            #[cfg(feature = "site")]
            Self::Readers | Self::Frames => readers().await,
            #[cfg(feature = "site")]
            Self::Inference => inference().await,
            #[cfg(feature = "site")]
            Self::Sharing => sharing().await,
            #[cfg(feature = "site")]
            Self::Pcapng => pcapng().await,
            #[cfg(feature = "live")]
            Self::Extras => extras().await,
        };
        #[cfg(feature = "site")]
        if !companions.await {
            return false;
        }
        LOADED.set(LOADED.get() | if outcome.is_ok() { self.bit() } else { 0 });
        outcome.is_ok()
    }

    /// Starts at once on what must be there with it. The future says whether all of that came.
    #[cfg(feature = "site")]
    fn fetch_companions(self) -> impl Future<Output = bool> {
        let styles = self.styles().filter(|_| !self.is_loaded()).map(crate::dom::add_styles);
        let simulates = matches!(
            self,
            Self::Editing | Self::Results | Self::Compare | Self::Lessons | Self::Schemes
        );
        if simulates {
            yew::platform::spawn_local(async { _ = simulator().await });
        }
        async move {
            let has_styles = if let Some(styles) = styles { styles.await } else { true };
            has_styles && (!simulates || simulator().await.is_ok())
        }
    }

    pub(crate) fn loading(self) -> String {
        format!("Loading the {}…", self.name())
    }

    pub(crate) fn failure(self) -> String {
        format!(
            "The {} could not be loaded. Check your connection, or reload the page.",
            self.name()
        )
    }

    fn styles(self) -> Option<&'static str> {
        match self {
            #[cfg(feature = "site")]
            Self::Explain => Some("css/explain.css"),
            #[cfg(feature = "site")]
            Self::Lessons => Some("css/lessons.css"),
            _ => None,
        }
    }

    fn bit(self) -> u32 {
        match self {
            #[cfg(feature = "site")]
            Self::Results => Self::Editing.bit(),
            #[cfg(feature = "site")]
            Self::Frames => Self::Readers.bit(),
            _ => 1 << self as u32,
        }
    }

    fn name(self) -> &'static str {
        match self {
            #[cfg(feature = "site")]
            Self::Editing => "scenario editor",
            #[cfg(feature = "site")]
            Self::Results => "results",
            #[cfg(feature = "site")]
            Self::Simulator => "simulator",
            #[cfg(feature = "site")]
            Self::Lessons => "lessons",
            #[cfg(feature = "site")]
            Self::Frames => "decoder",
            #[cfg(feature = "site")]
            Self::Schemes => "schemes",
            #[cfg(feature = "site")]
            Self::Compare => "comparison",
            #[cfg(feature = "site")]
            Self::Explain => "Explain tab",
            #[cfg(feature = "site")]
            Self::Readers | Self::Inference | Self::Sharing => "rest of the Explain tab",
            #[cfg(feature = "site")]
            Self::Pcapng => "pcapng writer",
            #[cfg(feature = "live")]
            Self::Extras => "rest of the Live tab",
        }
    }
}

#[derive(Properties, PartialEq)]
pub(crate) struct LazyProps {
    pub part: Part,
    /// The part is fetched when this is first true.
    pub visible: bool,
    /// Called only once the part is there.
    pub view: Callback<(), Html>,
}

/// A view from a part, or what became of fetching it.
pub(crate) struct Lazy(Fetch);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fetch {
    Unasked,
    Running,
    Done,
    Failed,
}

impl Component for Lazy {
    type Message = Fetch;
    type Properties = LazyProps;

    fn create(context: &Context<Self>) -> Self {
        let mut lazy = Self(Fetch::Unasked);
        Component::changed(&mut lazy, context, context.props());
        lazy
    }

    fn changed(&mut self, context: &Context<Self>, _: &LazyProps) -> bool {
        let LazyProps { part, visible, .. } = context.props();
        if self.0 == Fetch::Unasked && *visible {
            let next = if part.is_loaded() { Fetch::Done } else { Fetch::Running };
            Component::update(self, context, next);
        }
        true
    }

    fn update(&mut self, context: &Context<Self>, fetch: Fetch) -> bool {
        self.0 = fetch;
        if fetch == Fetch::Running {
            let outcome = |is_loaded| if is_loaded { Fetch::Done } else { Fetch::Failed };
            context.props().part.load(context.link().callback(outcome));
        }
        true
    }

    fn view(&self, context: &Context<Self>) -> Html {
        let LazyProps { part, visible, view } = context.props();
        match self.0 {
            Fetch::Done => view.emit(()),
            _ if !visible => Html::default(),
            Fetch::Failed => html! {
                <p class="loading" role="alert">
                    {part.failure()}{" "}
                    <button class="link" onclick={context.link().callback(|_| Fetch::Running)}>{"Try again"}</button>
                </p>
            },
            _ => html! { <p class="loading fetching" role="status">{part.loading()}</p> },
        }
    }
}
