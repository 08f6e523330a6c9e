import com.sun.source.tree.*;
import com.sun.source.util.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.*;
import java.util.regex.Pattern;
import javax.lang.model.element.*;
import javax.tools.ToolProvider;

/**
 * Prints each call in the given files, with the declaration that javac binds it to: file, line,
 * callee, target file and target lines, tab-separated. The target is empty for a callee that is
 * implicit or external, and "?" for an unresolved one.
 */
public class Calls extends TreePathScanner<Void, Void> {
  private final Trees trees;
  private final CompilationUnitTree unit;

  Calls(Trees trees, CompilationUnitTree unit) {
    this.trees = trees;
    this.unit = unit;
  }

  public static void main(String[] paths) throws Exception {
    var compiler = ToolProvider.getSystemJavaCompiler();
    var files = compiler.getStandardFileManager(null, null, StandardCharsets.UTF_8);
    var sources = Arrays.stream(paths).filter(p -> !p.endsWith("module-info.java")).map(Path::of);
    // Continue attribution after errors caused by missing libraries.
    var options = List.of("-proc:none", "-XDshould-stop.ifError=FLOW");
    var inputs = files.getJavaFileObjectsFromPaths(sources.toList());
    var task = (JavacTask) compiler.getTask(null, files, diagnostic -> {}, options, null, inputs);
    var units = task.parse();
    task.analyze();
    units.forEach(unit -> new Calls(Trees.instance(task), unit).scan(unit, null));
  }

  @Override
  public Void visitMethodInvocation(MethodInvocationTree call, Void unused) {
    Tree name = call.getMethodSelect();
    printCall(name, getElement(name));
    return super.visitMethodInvocation(call, unused);
  }

  @Override
  public Void visitNewClass(NewClassTree call, Void unused) {
    Tree name = call.getIdentifier();
    name = name instanceof ParameterizedTypeTree generic ? generic.getType() : name;
    Element constructor = trees.getElement(getCurrentPath());
    if (call.getClassBody() != null) {
      constructor = resolveSuperConstructor(constructor, getElement(name));
    }
    printCall(name, constructor);
    return super.visitNewClass(call, unused);
  }

  /** Returns the super constructor of an anonymous class, or {@code type} for an interface. */
  private Element resolveSuperConstructor(Element constructor, Element type) {
    if (constructor instanceof ExecutableElement executable && type.getKind().isClass()) {
      var first = (ExpressionStatementTree) trees.getTree(executable).getBody().getStatements().get(0);
      return getElement(((MethodInvocationTree) first.getExpression()).getMethodSelect());
    }
    return type;
  }

  private Element getElement(Tree tree) {
    return trees.getElement(new TreePath(getCurrentPath(), tree));
  }

  private void printCall(Tree name, Element callee) {
    long end = trees.getSourcePositions().getEndPosition(unit, name);
    if (end < 0) {
      return; // Compiler-generated call.
    }
    String site = unit.getSourceFile().getName() + "\t" + unit.getLineMap().getLineNumber(end - 1);
    if (callee == null || callee.asType().getKind() == javax.lang.model.type.TypeKind.ERROR) {
      System.out.println(site + "\t\t?\t");
      return;
    }
    boolean isConstructor = callee.getKind() == ElementKind.CONSTRUCTOR;
    Element named = isConstructor ? callee.getEnclosingElement() : callee;
    TreePath declaration = trees.getPath(named);
    var lines = new TreeSet<String>();
    for (Element element : List.of(named, callee)) {
      findNameLine(element, named.getSimpleName()).ifPresent(line -> lines.add(line.toString()));
    }
    String file = lines.isEmpty() ? "" : declaration.getCompilationUnit().getSourceFile().getName();
    System.out.println(
        String.join("\t", site, named.getSimpleName(), file, String.join(",", lines)));
  }

  /** Returns the line of {@code name} in the declaration of {@code element}, after annotations. */
  private Optional<Long> findNameLine(Element element, Name name) {
    TreePath path = trees.getPath(element);
    if (path == null) {
      return Optional.empty();
    }
    var sourceUnit = path.getCompilationUnit();
    var positions = trees.getSourcePositions();
    Tree tree = path.getLeaf();
    if (positions.getEndPosition(sourceUnit, tree) < 0) {
      return Optional.empty();
    }
    Tree modifiers =
        tree instanceof MethodTree method ? method.getModifiers() : ((ClassTree) tree).getModifiers();
    long from =
        Math.max(
            positions.getStartPosition(sourceUnit, tree),
            positions.getEndPosition(sourceUnit, modifiers));
    try {
      var namePattern = Pattern.compile("(?<![\\w$])" + Pattern.quote(name.toString()) + "(?![\\w$])");
      var matcher = namePattern.matcher(sourceUnit.getSourceFile().getCharContent(true));
      long offset = matcher.find((int) from) ? matcher.start() : from;
      return Optional.of(sourceUnit.getLineMap().getLineNumber(offset));
    } catch (java.io.IOException error) {
      throw new java.io.UncheckedIOException(error);
    }
  }
}
