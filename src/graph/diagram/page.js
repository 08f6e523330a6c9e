
// Opens groups, highlights the neighbors of the selected box, fills the side panel and searches.
// The URL fragment stores the open group and the selected node, so that browser history works.

const INITIAL_ROW_COUNT = 12;
const MOST_USED_ROW_COUNT = 8;
const CYCLE_ROW_COUNT = 6;
/** The number of rows that each click on a "more" button adds. */
const ROWS_PER_PAGE = 200;
const ZOOM_STEP = 1.3;
/** The page opens at the deepest group with more than this fraction of the production code. */
const INITIAL_GROUP_FRACTION = 0.9;
const HELP_TEXT =
  "Click a box to see its neighbors, and double-click a directory to open it. " +
  "An arrow points to a dependency; a red arrow closes a cycle, and a dot marks a box in a cycle.";

const getElement = (id) => document.getElementById(id);
const data = JSON.parse(getElement("data").textContent);
const edges = data.edges.map(([from, to, useCount]) => ({ from, to, useCount }));
const nodes = loadNodes();
const root = nodes[0];
const canvas = getElement("canvas");
const searchInput = getElement("search");
const searchResults = getElement("search-results");
const viewport = new Viewport(canvas);
let openGroup = null;
let selectedNode = null;

// Hierarchy

/** Returns the nodes of the hierarchy. Each comes after its parent, and the first is the root. */
function loadNodes() {
  const loaded = data.nodes.map(([label, id, parent, category, leafCount, detail], index) => (
    { index, label, id, parent, category, leafCount, detail, isGroup: false, dependentCount: 0 }
  ));
  for (const node of loaded) loaded[node.parent].isGroup = true;
  for (const edge of edges) loaded[edge.to].dependentCount += 1;
  loaded[0].label = [data.title, loaded[0].id].filter(Boolean).join("/");
  return loaded;
}

/** Returns the nodes from the root down to `node`. */
function listPathFromRoot(node) {
  return node === root ? [node] : [...listPathFromRoot(nodes[node.parent]), node];
}

/** Returns the lowest common ancestor of the nodes at `indices`. */
function findCommonAncestor(indices) {
  const paths = indices.map((index) => listPathFromRoot(nodes[index]));
  return paths[0].findLast((node, depth) => paths.every((path) => path[depth] === node));
}

/** Returns, for each node, whether it is `ancestor` or one of its descendants. */
function markSubtree(ancestor) {
  const isInSubtree = [];
  for (const node of nodes) {
    isInSubtree.push(node === ancestor || (node !== root && isInSubtree[node.parent]));
  }
  return isInSubtree;
}

function isSymbol(node) {
  return node.id.includes("::");
}

// Formatting

function formatNumber(number) {
  return number.toLocaleString("en");
}

function formatCount(count, singular, plural = `${singular}s`) {
  return `${formatNumber(count)} ${count === 1 ? singular : plural}`;
}

function formatLeafCount(count) {
  return formatCount(count, data.singularNoun, data.pluralNoun);
}

function getDisplayName(node) {
  return node.category === "external" || node === root ? node.label : node.id;
}

function formatDetail(node) {
  if (!node.isGroup) return node.detail;
  return node.category === "external" ? formatCount(node.leafCount, "package") : formatLeafCount(node.leafCount);
}

/** Creates an element. Strings among `children` become text nodes, never markup. */
function createElement(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// Navigation

/** Opens `group` and selects `node`. Only a change of group adds a history entry. */
function navigateTo(group, node = null) {
  const fragment = node ? `#${group.index}.${node.index}` : `#${group.index}`;
  if (group === openGroup) location.replace(fragment);
  else location.hash = fragment;
  applyUrlFragment();
}

function revealNode(node) {
  navigateTo(nodes[node.parent], node);
  viewport.revealBox(canvas.querySelector(".selected"));
}

/** Returns the group to open when the URL names none. */
function findInitialGroup() {
  if (data.hasFocus) return root;
  const productionLeaves = nodes.filter((node) => !node.isGroup && node.category === "code");
  const leafCounts = nodes.map(() => 0);
  for (const node of productionLeaves.flatMap(listPathFromRoot)) leafCounts[node.index] += 1;
  const threshold = productionLeaves.length * INITIAL_GROUP_FRACTION;
  return nodes.findLast((node) => node.isGroup && leafCounts[node.index] > threshold) ?? root;
}

/** Updates the scene, the selection and the side panel to match the URL fragment. */
function applyUrlFragment() {
  const [requestedGroup, requestedNode] = location.hash.slice(1).split(".").map((index) => nodes[index]);
  const group = requestedGroup?.isGroup ? requestedGroup : findInitialGroup();
  if (group !== openGroup) showScene(group);

  const isChildOfGroup = requestedNode?.parent === group.index && requestedNode !== group;
  selectedNode = isChildOfGroup ? requestedNode : null;
  highlightNeighbors(selectedNode);
  getElement("panel").replaceChildren(...renderPanel(selectedNode ?? group));
}

function showScene(group) {
  openGroup = group;
  canvas.replaceChildren(getElement(`scene-${group.index}`).content.cloneNode(true));
  viewport.fitScene();
  getElement("breadcrumbs").replaceChildren(...renderBreadcrumbs(group));
  getElement("status").textContent = formatSceneStatus(group);
}

function renderBreadcrumbs(group) {
  const buttons = listPathFromRoot(group).map((node) =>
    createElement("button", { onclick: () => navigateTo(node) }, node.label.replace(/\/$/, "")),
  );
  return buttons.flatMap((button) => ["/", button]).slice(1);
}

/** Returns the counts of the boxes and arrows in the displayed scene of `group`. */
function formatSceneStatus(group) {
  const boxCount = canvas.querySelectorAll(".box").length;
  const arrowCount = canvas.querySelectorAll(".arrow").length;
  const secondaryCount = canvas.querySelectorAll(".secondary").length;
  const foldingNote = boxCount < group.leafCount ? `, folded into ${boxCount} boxes` : "";
  const selectionNote = secondaryCount > 0 ? `the main ${arrowCount - secondaryCount} of ` : "";
  return `${formatDetail(group)}${foldingNote} · ${selectionNote}${formatCount(arrowCount, "arrow")}`;
}

/** Highlights the arrows and the neighbors of `node`, or clears the highlight if there is none. */
function highlightNeighbors(node) {
  const highlightedIndices = new Set([node?.index]);
  for (const arrow of canvas.querySelectorAll(".arrow")) {
    const from = Number(arrow.dataset.from);
    const to = Number(arrow.dataset.to);
    if (arrow.classList.toggle("outgoing", from === node?.index)) highlightedIndices.add(to);
    if (arrow.classList.toggle("incoming", to === node?.index)) highlightedIndices.add(from);
  }
  for (const box of canvas.querySelectorAll(".box")) {
    const index = Number(box.dataset.node);
    box.classList.toggle("highlighted", highlightedIndices.has(index));
    box.classList.toggle("selected", index === selectedNode?.index);
  }
  canvas.classList.toggle("has-highlight", Boolean(node));
}

// Side panel

/** Renders a button that reveals `node`, with `note` as its secondary text. */
function renderNodeRow(node, note = formatDetail(node)) {
  const isLocalSymbol = node.parent === openGroup?.index && isSymbol(node);
  const name = createElement("bdi", { dir: "ltr" }, isLocalSymbol ? node.label : getDisplayName(node));
  const properties = { className: "row", title: getDisplayName(node), onclick: () => revealNode(node) };
  return createElement("button", properties, createElement("span", {}, name), createElement("small", {}, note));
}

/** Renders the first `rowCount` of `entries`, and a button that shows more. */
function renderList(entries, renderEntry, rowCount = INITIAL_ROW_COUNT) {
  const rows = entries.slice(0, rowCount).map(renderEntry);
  if (entries.length <= rowCount) return rows;

  const remaining = entries.slice(rowCount);
  const moreButton = createElement("button", { className: "more" }, `${formatNumber(remaining.length)} more`);
  moreButton.onclick = () => moreButton.replaceWith(...renderList(remaining, renderEntry, ROWS_PER_PAGE));
  return [...rows, moreButton];
}

/** Renders a heading and a list, or nothing if `entries` is empty. */
function renderSection(title, className, entries, renderEntry, rowCount) {
  if (entries.length === 0) return [];
  const heading = createElement("h2", { className }, `${title} · ${entries.length}`);
  return [heading, ...renderList(entries, renderEntry, rowCount)];
}

/**
 * Returns `[node, useCount]` pairs for the neighbors of a subtree, by descending count.
 * `direction` is "outgoing" or "incoming". With `shouldAggregate`, each neighbor is replaced by its
 * outermost ancestor that does not contain the open group.
 */
function findNeighbors(isInSubtree, direction, shouldAggregate) {
  const openIndices = new Set(listPathFromRoot(openGroup).map((node) => node.index));
  const useCounts = new Map();
  for (const { from, to, useCount } of edges) {
    const [inner, outer] = direction === "outgoing" ? [from, to] : [to, from];
    if (!isInSubtree[inner] || isInSubtree[outer]) continue;
    let neighbor = nodes[outer];
    while (shouldAggregate && !openIndices.has(neighbor.parent)) neighbor = nodes[neighbor.parent];
    useCounts.set(neighbor, (useCounts.get(neighbor) ?? 0) + useCount);
  }
  return [...useCounts].sort(([, a], [, b]) => b - a);
}

function renderNeighborRow([node, useCount]) {
  return renderNodeRow(node, formatCount(useCount, "use"));
}

function renderMostUsedRow(node) {
  return renderNodeRow(node, `by ${formatNumber(node.dependentCount)}`);
}

function renderCycle(memberIndices, isExpanded) {
  const title = `${formatLeafCount(memberIndices.length)} in ${getDisplayName(findCommonAncestor(memberIndices))}`;
  const rows = renderList(memberIndices, (index) => renderNodeRow(nodes[index]));
  return createElement("details", { open: isExpanded }, createElement("summary", {}, title), ...rows);
}

function renderPanelHeader(node) {
  const elements = [
    createElement("h1", {}, isSymbol(node) ? node.label : getDisplayName(node)),
    createElement("p", {}, formatDetail(node)),
  ];
  if (node === openGroup) {
    elements.push(createElement("p", {}, HELP_TEXT));
  } else if (node.isGroup) {
    elements.push(createElement("button", { className: "open", onclick: () => navigateTo(node) }, "Open"));
  }
  return elements;
}

/** Returns the elements of the side panel for `node`. */
function renderPanel(node) {
  const isInSubtree = markSubtree(node);
  const dependencies = findNeighbors(isInSubtree, "outgoing", node.isGroup);
  const dependents = findNeighbors(isInSubtree, "incoming", node.isGroup);
  const cycles = data.cycles.filter((cycle) => cycle.some((index) => isInSubtree[index]));
  const mostUsed = node.isGroup ? nodes.filter((leaf) => isInSubtree[leaf.index] && leaf.dependentCount > 0) : [];
  mostUsed.sort((a, b) => b.dependentCount - a.dependentCount);
  return [
    ...renderPanelHeader(node),
    ...renderSection("Uses", "outgoing", dependencies, renderNeighborRow),
    ...renderSection("Used by", "incoming", dependents, renderNeighborRow),
    ...renderSection("Most used", "", mostUsed, renderMostUsedRow, MOST_USED_ROW_COUNT),
    ...renderSection("Cycles", "cycle", cycles, (cycle) => renderCycle(cycle, !node.isGroup), CYCLE_ROW_COUNT),
  ];
}

// Search

/** Scores `node` for the query `term`. Label matches outweigh the preference for production code. */
function scoreMatch(node, term) {
  const label = node.label.toLowerCase();
  let score = node.category === "code" ? 1 : 0;
  if (label.includes(term)) score += 2;
  if (label.split(/[./]/).includes(term)) score += 2;
  return score;
}

/** Returns the nodes whose ids contain all of `words`, best match first. */
function findMatchingNodes(words) {
  if (words.length === 0) return [];
  const lastTerm = words.at(-1).split("/").pop();
  return nodes
    .filter((node) => node !== root && words.every((word) => node.id.toLowerCase().includes(word)))
    .map((node) => ({ node, score: scoreMatch(node, lastTerm) }))
    .sort((a, b) => b.score - a.score || b.node.dependentCount - a.node.dependentCount)
    .map(({ node }) => node);
}

function updateSearchResults() {
  const words = searchInput.value.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = findMatchingNodes(words);
  const rows = matches.slice(0, INITIAL_ROW_COUNT).map((node) => renderNodeRow(node));
  rows[0]?.classList.add("current");
  searchResults.replaceChildren(...rows);
  if (matches.length === 0) {
    searchResults.append(createElement("p", {}, "No match"));
  } else if (matches.length > rows.length) {
    searchResults.append(createElement("p", {}, `${matches.length - rows.length} more`));
  }
  searchResults.hidden = words.length === 0;
}

function closeSearch() {
  searchResults.hidden = true;
  searchInput.blur();
}

function handleSearchKey(event) {
  event.stopPropagation();
  const currentRow = searchResults.querySelector(".current");
  const adjacentRows = { ArrowDown: currentRow?.nextElementSibling, ArrowUp: currentRow?.previousElementSibling };
  const nextRow = adjacentRows[event.key];
  if (nextRow?.matches(".row")) {
    event.preventDefault();
    currentRow.classList.remove("current");
    nextRow.classList.add("current");
  }
  if (event.key === "Enter") currentRow?.click();
  if (event.key === "Escape") closeSearch();
}

// Pointer and keyboard input

const SHORTCUTS = {
  "/": () => searchInput.focus(),
  "+": () => viewport.zoomBy(ZOOM_STEP),
  "-": () => viewport.zoomBy(1 / ZOOM_STEP),
  0: () => viewport.fitScene(),
  Escape: () => navigateTo(selectedNode ? openGroup : nodes[openGroup.parent]),
};

function handleShortcut(event) {
  const runShortcut = SHORTCUTS[event.key];
  if (!runShortcut || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  runShortcut();
}

/** Returns the node whose box is the target of `event`, if any. */
function findEventNode(event) {
  return nodes[event.target.closest(".box")?.dataset.node];
}

canvas.addEventListener("click", (event) => {
  if (!viewport.wasDragged) navigateTo(openGroup, findEventNode(event));
});
canvas.addEventListener("dblclick", (event) => {
  const node = findEventNode(event);
  if (node?.isGroup) navigateTo(node);
});
canvas.addEventListener("pointerover", (event) => {
  if (!selectedNode) highlightNeighbors(findEventNode(event));
});
canvas.addEventListener("pointerleave", () => highlightNeighbors(selectedNode));

getElement("zoom-in").addEventListener("click", SHORTCUTS["+"]);
getElement("zoom-out").addEventListener("click", SHORTCUTS["-"]);
getElement("zoom-fit").addEventListener("click", SHORTCUTS[0]);
for (const id of ["all-arrows", "only-cycles"]) {
  getElement(id).addEventListener("change", (event) => canvas.classList.toggle(id, event.target.checked));
}

searchInput.addEventListener("input", updateSearchResults);
searchInput.addEventListener("focus", updateSearchResults);
searchInput.addEventListener("keydown", handleSearchKey);
addEventListener("click", (event) => {
  if (event.target !== searchInput) closeSearch();
});
addEventListener("keydown", handleShortcut);
addEventListener("hashchange", applyUrlFragment);
applyUrlFragment();
