// The three charts. No text of the user's is given to Bokeh, which would read some of it as markup.

const DASHES = [[], [7, 3], [2, 3], [8, 3, 2, 3], [4, 4]];
const DECADES = Array.from({ length: 14 }, (_, at) => 10 ** -at);
const SHAPES = ["circle", "square", "triangle", "diamond", "inverted_triangle", "plus", "hex"];
const SWIPE = 10; // the pixels that a finger must move sideways before it drags the line

// Returns the look of each cell, as in the report. Of too many, those with the lower rates are grey.
function looksOf(view, curves) {
  const step = view.marks[0]?.step ?? 0, cells = [...view.names.keys()].slice(1);
  const [byFmr, byFnmr] = [curves.fmr, curves.fnmr].map((rates) =>
    [...cells].sort((a, b) => (rates[b].rates[step] || 0) - (rates[a].rates[step] || 0)));
  const highest = [...new Set(byFmr.flatMap((cell, rank) => [cell, byFnmr[rank]]))];
  const coloured = cells.length > LOOK.most ? highest.slice(0, LOOK.amongMany) : cells;
  return view.looks.map(({ colour, place }, cell) => {
    if (!cell) return { colour, dash: [], width: 3, shape: "star", layer: 1 };
    if (!coloured.includes(cell)) return { colour: "#c3c9d1", dash: [], width: 1, shape: "circle", layer: 0 };
    const dash = DASHES[place % DASHES.length];
    return { colour, dash, width: 1.8, shape: SHAPES[place % SHAPES.length], layer: 2 };
  });
}

class Chart {
  // With `onDrag`, the x axis is the threshold's, and has a line that the reader can drag.
  constructor(element, onDrag) {
    const plot = (this.plot = Bokeh.Plotting.figure({
      x_axis_type: onDrag ? "linear" : "log",
      y_axis_type: "log",
      x_range: [0.01, 1],
      y_range: [0.01, 1],
      sizing_mode: "stretch_both",
      tools: [],
      toolbar_location: null,
      min_border_right: 18,
    }));
    for (const axis of [...plot.xaxes, ...plot.yaxes]) {
      axis.setv({ axis_line_color: LOOK.faint, major_tick_line_color: LOOK.faint, minor_tick_line_color: null });
    }
    for (const axis of [...(onDrag ? [] : plot.xaxes), ...plot.yaxes]) {
      axis.ticker = new Bokeh.FixedTicker();
      axis.major_label_overrides = new Map(DECADES.map((tick) => [tick, `${rounded(100 * tick, 1)}%`]));
    }
    const field = (name) => ({ field: name });
    [this.lines, this.picked, this.dots] = [0, 1, 2].map(() => new Bokeh.ColumnDataSource());
    this.show([], [], []);
    for (const source of [this.lines, this.picked]) {
      const look = { line_color: field("colour"), line_width: field("width"), line_dash: field("dash") };
      plot.multi_line(field("x"), field("y"), { source, ...look });
    }
    const look = { line_color: field("colour"), fill_color: field("fill"), marker: field("shape") };
    plot.scatter(field("x"), field("y"), { source: this.dots, size: 9, line_width: 1.5, ...look });
    if (onDrag) {
      this.line = new Bokeh.Span({ dimension: "height", level: "underlay" });
      this.line.setv({ line_color: LOOK.faint, line_width: 2.5 });
      plot.add_layout(this.line);
      // Bokeh's own dragging gives up if the button is held for a moment before the pointer moves.
      const follow = (event) => this.view && onDrag(
        this.view.frame.x_scale.invert(event.clientX - element.getBoundingClientRect().left));
      let start, dragging;
      element.onpointerdown = (event) => {
        [start, dragging] = [event, event.pointerType === "mouse"];
        if (!event.button) element.setPointerCapture(event.pointerId);
      };
      element.onpointermove = (event) => {
        if (!element.hasPointerCapture(event.pointerId)) return;
        const [across, down] = ["screenX", "screenY"].map((axis) => Math.abs(event[axis] - start[axis]));
        dragging ||= across > SWIPE && across > 2 * down;
        if (dragging) follow(event);
      };
      element.onclick = follow;
    }
    this.element = element;
  }

  async mount() {
    this.view = await Bokeh.Plotting.show(this.plot, this.element);
  }

  // Takes each cell's x and y at every step, and its look.
  show(xs, ys, looks) {
    const positive = (values) => values.map((value) => (value > 0 ? value : NaN));
    const x = this.line ? xs : xs.map(positive), y = ys.map(positive);
    this.cells = looks.map((look, cell) => ({ ...look, cell, x: x[cell], y: y[cell] }));
    this.drawn = [...this.cells].sort((a, b) => a.layer - b.layer);
    this.lines.data = columns(this.drawn);
    this.picked.data = this.dots.data = columns([]);
    if (!looks.length) return;
    percentAxis(this.plot.yaxes[0], this.plot.y_range, y, 8);
    if (!this.line) return percentAxis(this.plot.xaxes[0], this.plot.x_range, x, 5);
    const low = Math.min(...x[0]), high = Math.max(...x[0]), room = (high - low) / 40 || 1;
    this.plot.x_range.setv({ start: low - room, end: high + room });
  }

  // Puts a dot on each curve, which is hollow where too few pairs support it.
  move(step, supported) {
    const dots = this.drawn.map((one) => (
      { ...one, x: one.x[step], y: one.y[step], fill: supported(one.cell) ? one.colour : "white" }));
    this.dots.data = columns(dots);
    if (this.line) this.line.location = this.cells[0].x[step];
  }

  pick(cell) {
    const bold = (one) => ({ ...one, width: 5, dash: [], colour: one.layer ? one.colour : "#566170" });
    this.picked.data = columns(cell === null ? [] : [bold(this.cells[cell])]);
  }
}

function columns(rows) {
  const names = ["x", "y", "colour", "width", "dash", "shape", "fill"];
  return Object.fromEntries(names.map((name) => [name, rows.map((row) => row[name] ?? null)]));
}

// Fits a logarithmic axis to the curves, with at most `most` of its decades labelled in percent.
function percentAxis(axis, range, curves, most) {
  const least = curves.flat().reduce((low, value) => (value < low ? value : low), 0.01);
  const decades = Math.floor(-Math.log10(least / 1.5)) + 1, stride = Math.ceil(decades / most);
  range.setv({ start: least / 1.5, end: 1.3 });
  axis.ticker.ticks = DECADES.slice(0, decades).filter((_, at) => at % stride === 0);
}
