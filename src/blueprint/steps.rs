//! The records of `run` steps.
//!
//! A record holds its value in `triggers_replace`, which a plan keeps secret, and
//! ignores changes to it, so the variable is needed only by the apply that makes it.

use super::layout::{Layout, Slot};
use super::names;
use super::origins::Origin;
use crate::check::Checked;
use crate::recipe::Action;
use crate::syntax::quote;

pub fn records(checked: &Checked, layout: &mut Layout) {
    for (index, stage) in checked.recipe.stages.iter().enumerate() {
        for step in &stage.steps {
            let Action::Run { capture } = step.action else { continue };
            let (own, name) = (step.name, names::step(step.name));
            let message = quote(&format!(
                "Step {own} has not run yet. `assemble apply {}` runs and records it.",
                checked.recipe.name
            ));
            let mut text = format!(
                r#"# Step `{own}` is recorded in the state, so that it runs once.
variable "{name}" {{
  description = "Set by assemble, for the one apply that records the step."
  type        = string
  sensitive   = true
  default     = null
}}

resource "terraform_data" "{name}" {{
  triggers_replace = var.{name}

  lifecycle {{
    ignore_changes = [triggers_replace]

    postcondition {{
      condition     = self.triggers_replace != null
      error_message = {message}
    }}
  }}
}}
"#
            );
            if capture {
                text += &format!("\nlocals {{\n  {name} = sensitive(terraform_data.{name}.triggers_replace)\n}}\n");
            }
            layout.append(Slot::Stage(index), &text, Origin::Declaration(step.file.place(step.block.header)));
        }
    }
}
