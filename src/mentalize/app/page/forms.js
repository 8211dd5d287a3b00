// The controls beside the map: the worlds or goals, the models and the sliders.
"use strict";

const SLIDERS = {
  // name: [lowest, highest, step, the models that have it if not all do]
  rationality: [0, 10, 0.1],
  discount: [0.5, 1, 0.005],
  move_cost: [0, 5, 0.05],
  stay_cost: [0, 5, 0.05],
  slip: [0, 0.9, 0.01],
  miss: [0, 1, 0.01],
  lapse: [0, 1, 0.01],
  sharpness: [0.1, 10, 0.1],
  decisiveness: [0, 1, 0.01, ["intentions", "preset"]],
  switch: [0, 1, 0.01, ["changing-goal"]],
  subgoal: [0, 1, 0.01, ["subgoals"]],
};

// Builds controls only when their layout changes, so that typing and dragging keep the focus.
function rebuild(holder, layout, build) {
  if (holder.dataset.layout === JSON.stringify(layout)) return;
  holder.dataset.layout = JSON.stringify(layout);
  holder.replaceChildren(...build());
}

function drawTable(scenario, change) {
  const kind = kindOf(scenario);
  const names = Object.keys(scenario[kind]);
  const spots = scenario.worlds ? spotsOf(scenario).map(([, , symbol]) => symbol).sort() : [];
  // A row finds its name when it is used, since that may have changed.
  const edit = (index, how) => (event) =>
    change((own) => how(own, Object.keys(own[kind])[index], event.target.value.trim()));
  const row = (_, index) => {
    const field = (ariaLabel, how) => make("input", { type: "text", ariaLabel, onchange: edit(index, how) });
    const cells = [field(`Name ${index + 1}`, rename)];
    for (const spot of spots) {
      cells.push(field(`At ${spot} in world ${index + 1}`, (own, name, text) => {
        if (text) own.worlds[name][spot] = text;
        else delete own.worlds[name][spot];
      }));
    }
    if (scenario.worlds) {
      const [choose, remove] = [(own, name) => (own.world = name), (own, name) => {
        delete own.worlds[name];
        if (own.world === name) delete own.world;
      }].map((how) => edit(index, how));
      cells.push(make("input", { type: "radio", name: "true", ariaLabel: `World ${index + 1} is true`, onchange: choose }));
      cells.push(make("button", { ariaLabel: `Remove world ${index + 1}`, onclick: remove }, "×"));
    }
    return make("tr", {}, ...cells.map((cell) => make("td", {}, cell)));
  };
  const headings = ["name", ...spots.map((spot) => `at ${spot}`), ...(scenario.worlds ? ["true"] : [])];
  const head = () => make("tr", {}, ...headings.map((text) => make("th", {}, text)));
  rebuild(byId("table"), [kind, names.length, spots], () => [head(), ...names.map(row)]);

  names.forEach((name, index) => {
    const inputs = byId("table").children[index + 1].querySelectorAll("input");
    [name, ...spots.map((spot) => scenario.worlds[name][spot] ?? "")].forEach((text, column) => {
      inputs[column].value = text;
    });
    if (scenario.worlds) inputs[spots.length + 1].checked = scenario.world === name;
  });
  byId("table-title").textContent = scenario.worlds ? "Worlds that the agent thinks possible" : "Goals";
  byId("unknown").checked = Boolean(scenario.worlds) && scenario.world === undefined;
  for (const id of ["add-world", "unknown-label", "eat"]) byId(id).hidden = !scenario.worlds;
}

function drawModels(options, chosen, toggle) {
  const box = (value) => make("label", {}, make("input", { type: "checkbox", value, onchange: toggle }), ` ${value}`);
  rebuild(byId("models"), options, () => options.map(box));
  for (const input of byId("models").querySelectorAll("input")) input.checked = chosen.includes(input.value);
}

function drawSliders(scenario, defaults, models, change) {
  const names = Object.keys(SLIDERS).filter(
    (name) => name in defaults && (SLIDERS[name][3] ?? models).some((model) => models.includes(model)),
  );
  rebuild(byId("sliders"), names, () => names.flatMap((name) => {
    const [min, max, step] = SLIDERS[name];
    const oninput = (event) =>
      change((own) => (own.parameters = { ...own.parameters, [name]: event.target.valueAsNumber }), name);
    const label = make("label", { htmlFor: name }, name.replace("_", " "));
    return [label, make("input", { type: "range", id: name, min, max, step, oninput }), make("output")];
  }));
  for (const name of names) {
    const value = scenario.parameters?.[name] ?? defaults[name];
    byId(name).value = value;
    byId(name).nextSibling.textContent = value;
  }
}
