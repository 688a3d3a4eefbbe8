"""From results to the answers, the gate, the summary, the page, the brief and the explorer."""
