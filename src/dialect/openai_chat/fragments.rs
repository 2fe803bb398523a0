//! Assembling one choice's tool calls from their fragments.

use super::rules::*;
use crate::dialect::legacy::{Turn, calls};
use crate::json::{Joiner, Json, Kind};
use crate::model::{RuleDef, ToolCall};

/// What a call's first fragment must have, with the rule that its absence breaks.
static HEADER: [(&str, &RuleDef); 3] = [("id", &ID_MISSING), ("function.name", &NAME_MISSING), ("type", &TYPE_MISSING)];

#[derive(Default)]
pub(super) struct Fragments {
    calls: Vec<Call>,
    /// The numbering is already known to be off, so a later index says nothing new.
    misnumbered: bool,
}

#[derive(Default)]
struct Call {
    index: Option<u64>,
    id: Option<String>,
    name: Option<String>,
    arguments: String,
    joiner: Joiner,
    /// It calls a custom tool, whose input is any text.
    custom: bool,
    /// Which parts of [`HEADER`] were reported as missing and have not come since.
    owed: [bool; 3],
}

/// The members of one fragment.
struct Piece<'a> {
    whole: Json<'a>,
    index: Option<Json<'a>>,
    /// In the order of [`HEADER`]. An empty string counts as absent.
    header: [Option<Json<'a>>; 3],
    arguments: Option<Json<'a>>,
    custom: bool,
}

impl<'a> Piece<'a> {
    fn new(whole: Json<'a>) -> Self {
        let [index, id, kind, function, custom] = whole.pick(["index", "id", "type", "function", "custom"]);
        let [name, arguments, input] = function.or(custom).unwrap_or(whole).pick(["name", "arguments", "input"]);
        let header = [id, name, kind].map(|value| value.filter(|value| !value.is("")));
        Self { whole, index, header, arguments: arguments.or(input), custom: function.is_none() && custom.is_some() }
    }
}

impl Fragments {
    pub(super) fn len(&self) -> usize {
        self.calls.len()
    }

    pub(super) fn fragment(&mut self, turn: &mut Turn, fragment: Json<'_>) {
        self.read(turn, &Piece::new(fragment), true);
    }

    /// Reads a fragment of a format that promises neither an index, an id nor a type.
    pub(super) fn bare(&mut self, turn: &mut Turn, fragment: Json<'_>) {
        self.read(turn, &Piece::new(fragment), false);
    }

    fn read(&mut self, turn: &mut Turn, piece: &Piece<'_>, judged: bool) {
        let index = piece.index.and_then(Json::as_u64);
        let by_id = |call: &Call| piece.header[0].zip(call.id.as_ref()).is_some_and(|(id, own)| id.is(own));
        let at_index = |call: &Call| index.is_none() || call.index == index;
        let known = self.calls.iter().rposition(|call| at_index(call) && by_id(call));
        let slot = match known.or_else(|| self.calls.iter().rposition(at_index)) {
            Some(slot) if !self.calls[slot].ends_before(turn, piece) => {
                self.calls[slot].add_header(turn, piece, judged);
                slot
            }
            _ if !judged && piece.header[1].is_none() => return,
            _ if !turn.may_open(self.calls.len()) => return,
            taken => {
                if judged {
                    self.check_opening(turn, piece, taken.is_some());
                }
                let [id, name, _] = piece.header.map(|value| turn.owned(value));
                let owed = piece.header.map(|value| judged && value.is_none());
                self.calls.push(Call { index, id, name, owed, custom: piece.custom, ..Call::default() });
                self.calls.len() - 1
            }
        };
        let call = &mut self.calls[slot];
        if let Some(arguments) = piece.arguments {
            let text = turn.delta(&mut call.joiner, arguments).unwrap_or(arguments.raw().into());
            if turn.charge(text.len()) {
                call.arguments.push_str(&text);
            }
        }
    }

    fn check_opening(&mut self, turn: &mut Turn, piece: &Piece<'_>, index_taken: bool) {
        let next = self.calls.len() as u64;
        match piece.index.and_then(|at| Some((at, at.as_u64()?))) {
            Some((at, index)) if index_taken => {
                turn.flag(&INDEX_REUSED, at, format_args!("a new call has index {index}, which another call has"));
                self.misnumbered = true;
            }
            Some((at, index)) if index != next && !self.misnumbered => {
                turn.flag(&INDEX_GAP, at, format_args!("a new call has index {index}, and the next one is {next}"));
                self.misnumbered = true;
            }
            _ => {}
        }
        for ((member, rule), _) in HEADER.iter().zip(piece.header).filter(|(_, value)| value.is_none()) {
            turn.flag(rule, piece.whole, format_args!("a call starts without `{member}`, and none follows"));
        }
        if let Some(id) = piece.header[0].filter(|id| self.calls.iter().flat_map(|call| &call.id).any(|own| id.is(own)))
            && !index_taken
        {
            turn.flag(&calls::ID_REUSED, id, format_args!("an earlier call has this id"));
        }
    }

    /// Takes back what was reported as missing, because the stream ended before it could come.
    pub(super) fn forgive(&mut self, turn: &mut Turn) {
        for call in &self.calls {
            HEADER.iter().zip(call.owed).filter(|(_, owed)| *owed).for_each(|((_, rule), _)| turn.retract(rule));
        }
    }

    pub(super) fn finish(self, turn: &mut Turn) -> Vec<ToolCall> {
        let assemble = |call: Call| {
            let mut assembled = ToolCall { id: call.id, name: call.name, ..ToolCall::default() };
            if call.custom {
                assembled.input = call.arguments.into();
            } else {
                calls::set_arguments(turn, &mut assembled, call.arguments);
            }
            assembled
        };
        self.calls.into_iter().map(assemble).collect()
    }
}

impl Call {
    /// Whether `piece`, though it is addressed to this call, starts another.
    fn ends_before(&self, turn: &mut Turn, piece: &Piece<'_>) -> bool {
        let ([id, Some(_), _], Some(_)) = (piece.header, &self.name) else { return false };
        if id.zip(self.id.as_ref()).is_some_and(|(id, own)| !id.is(own)) {
            return true;
        }
        // With the same id or none, only arguments that are whole and then begin again tell.
        let begins = |new: Json<'_>| new.kind() == Kind::Object || new.as_str().is_some_and(|new| new.starts_with('{'));
        piece.arguments.is_some_and(begins)
            && self.arguments.ends_with('}')
            && turn.charge(self.arguments.len())
            && serde_json::from_str::<serde::de::IgnoredAny>(&self.arguments).is_ok()
    }

    fn add_header(&mut self, turn: &mut Turn, piece: &Piece<'_>, judged: bool) {
        for (part, at) in piece.header.into_iter().enumerate().filter_map(|(part, at)| Some((part, at?))) {
            let (member, rule) = HEADER[part];
            if std::mem::take(&mut self.owed[part]) {
                turn.retract(rule);
            }
            match [&mut self.id, &mut self.name].into_iter().nth(part) {
                Some(own @ None) => *own = turn.owned(Some(at)),
                Some(Some(own)) if judged => {
                    turn.flag(&HEADER_REPEATED, at, format_args!("this call already has its `{member}`"));
                    if part == 1 && !at.is(own) {
                        own.push_str(&turn.owned(Some(at)).unwrap_or_default());
                    }
                }
                _ => {}
            }
        }
    }
}
