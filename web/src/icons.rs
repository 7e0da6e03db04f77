//! Line icons on a 16-unit grid. They are decoration: a label always goes with them.

use yew::html::IntoPropValue;
use yew::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Icon {
    Crown,
    Plus,
    Minus,
    Close,
    More,
    Chevron,
    Restart,
    Back,
    Step,
    ToEnd,
    Play,
    Pause,
    Tick,
    Alert,
    Download,
    File,
    Lock,
}

impl Icon {
    /// The outline, and the part that is filled.
    fn paths(self) -> (&'static str, &'static str) {
        match self {
            Self::Crown => ("", "M1.5 4.5 5 7.5 8 2.5l3 5 3.5-3L13 13H3z"),
            Self::Plus => ("M8 3v10M3 8h10", ""),
            Self::Minus => ("M3 8h10", ""),
            Self::Close => ("M4 4l8 8M12 4l-8 8", ""),
            Self::More => (
                "M2 5h12M2 11h12",
                "M5.5 3a2 2 0 1 0 0 4 2 2 0 0 0 0-4zm5 6a2 2 0 1 0 0 4 2 2 0 0 0 0-4z",
            ),
            Self::Chevron => ("M6 3.5 10.5 8 6 12.5", ""),
            Self::Restart => ("M2.8 9A5.3 5.3 0 1 0 4 4.5L2.5 6M2.5 2.5V6H6", ""),
            Self::Back => ("M3.5 3.5v9", "M13 3v10L5.5 8z"),
            Self::Step => ("M12.5 3.5v9", "M3 3v10l7.5-5z"),
            Self::ToEnd => ("", "M1.5 3.5v9L8 8zm6.5 0v9L14.5 8z"),
            Self::Play => ("", "M4 2.5v11L13 8z"),
            Self::Tick => ("M3 8.5 6.5 12 13 4.5", ""),
            Self::Alert => ("M8 2 14.5 13.5h-13zM8 6.5v3M8 11.6v.1", ""),
            Self::Download => ("M8 2.5v8M4.5 7 8 10.5 11.5 7M3 13.5h10", ""),
            Self::File => ("M9 1.8H3.5v12.4h9V5.3zM9 1.8v3.5h3.5", ""),
            Self::Lock => ("M3.5 7h9v7h-9zM5.5 7V4.5a2.5 2.5 0 0 1 5 0V7", ""),
            Self::Pause => ("", "M4 3h3v10H4zm5 0h3v10H9z"),
        }
    }
}

impl From<Icon> for Html {
    fn from(icon: Icon) -> Self {
        let (outline, filled) = icon.paths();
        html! {
            <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
                <path d={outline} /><path class="filled" d={filled} />
            </svg>
        }
    }
}

impl IntoPropValue<Html> for Icon {
    fn into_prop_value(self) -> Html {
        self.into()
    }
}
