// Prints the named functions, methods and types that the TypeScript compiler finds in the given
// files: path, line, kind and name, tab-separated. Vue's and Svelte's compilers find the scripts.
const fs = require("node:fs");
const ts = require("typescript");
const svelte = require("svelte/compiler");
const vue = require("@vue/compiler-sfc");

function findScriptRanges(path, source) {
  if (path.endsWith(".vue")) {
    const { script, scriptSetup } = vue.parse(source).descriptor;
    return [script, scriptSetup].filter(Boolean).map(({ loc }) => [loc.start.offset, loc.end.offset]);
  }
  if (path.endsWith(".svelte")) {
    // A style block may be in a dialect that only a preprocessor reads.
    const withoutStyles = source.replace(/^<style[^]*?<\/style>/gm, (style) => " ".repeat(style.length));
    const { module, instance } = svelte.parse(withoutStyles, { modern: true });
    return [module, instance].filter(Boolean).map(({ content }) => [content.start, content.end]);
  }
  return [[0, source.length]];
}

function getDefinitionKind(node) {
  const typePredicates = [ts.isClassDeclaration, ts.isInterfaceDeclaration, ts.isTypeAliasDeclaration, ts.isEnumDeclaration];
  if (typePredicates.some((predicate) => predicate(node))) return "type";
  if (ts.isFunctionDeclaration(node)) return "function";
  if (ts.isMethodDeclaration(node) || ts.isMethodSignature(node) || ts.isAccessor(node)) return "method";
  const value = ts.isVariableDeclaration(node) && node.initializer;
  if (value && (ts.isArrowFunction(value) || ts.isFunctionExpression(value))) return "function";
}

for (const path of process.argv.slice(2)) {
  const source = fs.readFileSync(path, "utf8");
  for (const [start, end] of findScriptRanges(path, source)) {
    const text = source.slice(0, start).replace(/[^\n]/g, "") + source.slice(start, end);
    const file = ts.createSourceFile("script.ts", text, ts.ScriptTarget.Latest);
    file.forEachChild(function visit(node) {
      const kind = getDefinitionKind(node);
      if (kind && node.name?.text) {
        const { line } = file.getLineAndCharacterOfPosition(node.name.getStart(file));
        console.log([path, line + 1, kind, node.name.text].join("\t"));
      }
      node.forEachChild(visit);
    });
  }
}
