//! Prints the entry points for a goal in the current repository, and the callers of the first.
//!
//!     cargo run --example where_to_look -- "a minified bundle gets indexed"

use taskpack::ops::graph::Show;
use taskpack::ops::{Context, Operation, Prepare};

fn main() -> taskpack::Result<()> {
    let goal = std::env::args().skip(1).collect::<Vec<_>>().join(" ");
    let context = Context::open(".")?;

    // The first operation builds the index; each later one refreshes it.
    let pack = Prepare { goal, ..Prepare::default() }.run(&context)?;
    let symbols: Vec<_> = pack.code.entry_points.iter().map(|entry| &entry.symbol).collect();
    for symbol in &symbols {
        println!("{}:{} {}", symbol.path, symbol.start_line, symbol.name);
    }

    if let Some(best) = symbols.first() {
        let target = format!("{}:{}", best.path, best.start_line);
        let response = Show { target, budget: None }.run(&context)?;
        println!("\n{} is called by:", response.id);
        for caller in &response.callers {
            println!("  {}", caller.node.id);
        }
    }
    Ok(())
}
