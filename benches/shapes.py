"""Generators of large and pathological projects for limits.py, parameterised by size."""

import json
from collections.abc import Callable

Files = dict[str, str]


def repeat_template(template: str, count: int) -> str:
    """Repeat `template` `count` times: {i} is the index, {p} the previous one, {h} index % 100."""
    format_string = template.replace("%", "%%")
    for key in "iph":
        format_string = format_string.replace(f"{{{key}}}", f"%({key})d")
    return "".join(format_string % {"i": i, "p": max(i - 1, 0), "h": i % 100} for i in range(count))


# Columns: extension and case name, maximum size, then text parts. Odd-indexed parts are repeated.
SINGLE_FILE_CASES = """
py chain of calls ¦ 20000 ¦¦def f{i}():⏎    f{p}()⏎
py shared callee ¦ 20000 ¦def f0(): pass⏎¦def g{i}():⏎    f0()⏎
py methods ¦ 20000 ¦class A:⏎¦    def f{i}(self):⏎        return self.f{p}()⏎
py one name redefined ¦ 20000 ¦¦def f():⏎    f()⏎
py ancestors ¦ 20000 ¦¦class A{i}(A{p}):⏎    def f{i}(self): self.f0()⏎
py locals ¦ 20000 ¦def f(a):⏎¦    a{i} = a{p}.g(a)⏎    a = f(a)⏎
py imports ¦ 20000 ¦¦from m{i} import *⏎f{i}()⏎
py brackets ¦ 100000 ¦a = ¦f([¦1¦])
py unclosed brackets ¦ 20000 ¦¦def f{i}(a, [⏎
py sum ¦ 100000 ¦a = ¦f{i}() +\\⏎¦1
rs methods ¦ 20000 ¦struct A;⏎¦impl A { fn f{i}(&self) { self.f{p}() } }⏎
rs traits ¦ 10000 ¦trait T { fn f(&self); }⏎¦struct A{i}; impl T for A{i} { fn f(&self) { A{p}.f() } }⏎
rs conversions ¦ 10000 ¦struct A;⏎¦struct B{i}; impl From<B{i}> for A { fn from(b: B{i}) -> A { A::from(B{p}) } }⏎
rs modules ¦ 20000 ¦¦mod m{i} { fn f() { f() }⏎¦¦}
rs macros ¦ 20000 ¦fn f() {¦m!(f(),⏎¦¦)¦}
ts methods ¦ 20000 ¦class A {⏎¦f{i}(): A { return this.f{p}() }⏎¦}
ts overloads ¦ 20000 ¦¦function f(a: T{i}): void;⏎f({i});⏎
ts chain ¦ 50000 ¦a⏎¦.f{i}()⏎
ts callbacks ¦ 20000 ¦¦it('a{i}', () => {⏎¦¦})⏎
ts union ¦ 50000 ¦type A =⏎¦| T{i}⏎
tsx elements ¦ 20000 ¦a = ¦<A b={f()}>⏎¦¦</A>⏎
js prototypes ¦ 20000 ¦function A() {}⏎¦A.prototype.f{i} = function () { this.f{p}() }⏎
go methods ¦ 20000 ¦package a⏎type A struct{}⏎¦func (a *A) F{i}() { a.F{p}() }⏎
go interfaces ¦ 10000 ¦package a⏎¦type I{i} interface { F() }⏎type A{i} struct{}⏎func (a A{i}) F() {}⏎
go embedding ¦ 10000 ¦package a⏎¦type A{i} struct{ A{p} }⏎func (a A{i}) F{i}() { a.F0() }⏎
java methods ¦ 20000 ¦class A {⏎¦void f{i}() { f{p}(); }⏎¦}
java overloads ¦ 20000 ¦class A {⏎¦void f(T{i} a) { f(a); }⏎¦}
java overrides ¦ 10000 ¦class A {⏎¦void f(T{i} a) {}⏎¦}⏎class B extends A {⏎¦void f(T{i} a) {}⏎¦}
java inner classes ¦ 10000 ¦¦class A{i} { void f{i}() { f0(); }⏎¦¦}
java imports ¦ 10000 ¦¦import a{i}.*;⏎¦class A {⏎¦T{i} a{i};⏎¦}
java generics ¦ 20000 ¦class A {¦A<¦A¦>¦ a; }
c macros ¦ 50000 ¦¦#define M{i}(a) M{p}(a)⏎
c nested conditions ¦ 5000 ¦¦#if A{i}⏎void f{i}(void) { f{p}(); }⏎¦¦#else⏎#endif⏎
c unclosed conditions ¦ 5000 ¦¦#ifdef A{i}⏎void f{i}(void) {⏎#else⏎
c branches ¦ 10000 ¦#if A⏎¦#elif A{i}⏎void f(int a{i}) { f(1); }⏎¦#endif⏎
c prototypes ¦ 20000 ¦¦API int f{i}(void);⏎¦¦int f{i}(void) { return f{p}(); }⏎
c table ¦ 100000 ¦int a[] = {⏎¦{ {i}, f },⏎¦};
c else-if ¦ 20000 ¦void f(int a) {⏎¦if (a == {i}) f(a); else⏎¦;}
c unclosed macros ¦ 50000 ¦¦MACRO{i}(⏎
c unclosed comments ¦ 50000 ¦¦/* a{i}⏎
cpp methods ¦ 20000 ¦class A {⏎¦void f{i}();⏎¦};⏎¦void A::f{i}() { f{p}(); }⏎
cpp overloads ¦ 20000 ¦¦void f(T{i} a);⏎void f(T{i} a) { f(a); }⏎
cpp reopened namespace ¦ 20000 ¦¦namespace n { void f{i}() { n::f{p}(); } }⏎
cpp namespaces ¦ 5000 ¦¦namespace n{i} { void f{i}() { f0(); }⏎¦¦}
cpp templates ¦ 5000 ¦¦A<⏎¦int¦>¦ a;
cs methods ¦ 20000 ¦class A {⏎¦void F{i}() { F{p}(); }⏎¦}
cs overloads ¦ 20000 ¦class A {⏎¦void F(T{i} a) { F(a); }⏎¦}
cs partial class ¦ 10000 ¦¦partial class A { void F{i}() { F{p}(); } }⏎
cs extensions ¦ 10000 ¦¦class T{i} {} static class E{i} { static void F(this T{i} a) { a.F(); } }⏎
cs nested conditions ¦ 5000 ¦¦#if A{i}⏎class A{i} {}⏎¦¦#endif⏎
kt methods ¦ 20000 ¦class A {⏎¦fun f{i}() = f{p}()⏎¦}
kt extensions ¦ 10000 ¦¦class T{i}⏎fun T{i}.f() { this.f() }⏎
kt lambdas ¦ 5000 ¦fun f() {¦a.apply { f()⏎¦¦}¦}
swift methods ¦ 20000 ¦class A {⏎¦func f{i}() { f{p}() }⏎¦}
swift extensions ¦ 10000 ¦class A {}⏎¦extension A { func f(a{i}: Int) { f(a{p}: 1) } }⏎
swift closures ¦ 5000 ¦¦f {⏎¦¦}⏎
rb methods ¦ 20000 ¦class A⏎¦def f{i}⏎ @a = f{p}⏎ @a.f0⏎end⏎¦end
rb reopened class ¦ 10000 ¦¦class A⏎include M{i}⏎def f{i}() = f{p}⏎end⏎
rb modules ¦ 5000 ¦¦module M{i}⏎M0.f⏎¦¦end⏎
rb heredocs ¦ 5000 ¦¦a = <<A{i}⏎#{⏎
php methods ¦ 20000 ¦<?php class A {⏎¦function f{i}() { $this->f{p}(); }⏎¦}
php template ¦ 20000 ¦¦<p><?php f{i}(); ?></p>⏎
sh functions ¦ 20000 ¦¦f{i}() { f{p} "$1"; }⏎
sh substitutions ¦ 5000 ¦¦f "$(⏎¦f¦)"
sh heredocs ¦ 5000 ¦¦cat <<A{i}⏎$(⏎
sh pipeline ¦ 10000 ¦¦f{i} |⏎¦f
vue scripts ¦ 20000 ¦¦<script>function f{i}() { f{p}() }</script>⏎
svelte unclosed tags ¦ 50000 ¦¦<script <!-- {i}⏎
md sections ¦ 50000 ¦¦## Part⏎a{i}⏎
rst sections ¦ 50000 ¦¦Part {i}⏎==========⏎⏎
"""

# Columns: extension and case name, maximum file count, path template, content template.
MULTI_FILE_CASES = """
py import cycle ¦ 5000 ¦m{i}.py¦import m{p}, m1⏎def f{i}(): m{p}.f{p}(); m1.f1()⏎
py chain of wildcard imports ¦ 5000 ¦m{i}.py¦from m{p} import *⏎def f{i}(): f0()⏎
ts chain of barrels ¦ 5000 ¦m{i}.ts¦export * from './m{p}'⏎import {f0} from './m{p}'⏎export function f{i}() { f0() }⏎
go package ¦ 5000 ¦a/m{i}.go¦package a⏎type A{i} struct{}⏎func (a A{i}) F() { A{p}{}.F() }⏎
java package ¦ 5000 ¦a/A{i}.java¦package a;⏎class A{i} { void f() { new A{p}().f(); } }⏎
java duplicate names ¦ 5000 ¦p{i}/A.java¦package p{i};⏎class A { void f() { new A().f(); } }⏎
cs namespace ¦ 5000 ¦A{i}.cs¦namespace N;⏎class A{i} { void F() { new N.A{p}().F(); } }⏎
cs partial files ¦ 5000 ¦A{i}.cs¦partial class A { void F{i}() { F{p}(); } }⏎
cpp namespace ¦ 5000 ¦m{i}.cpp¦namespace n { void f{i}() { n::f{p}(); } }⏎
c chain of headers ¦ 5000 ¦m{i}.h¦#include "m{p}.h"⏎static void f{i}(void) { f0(); g(); }⏎
c duplicate names ¦ 5000 ¦p{i}/main.c¦#include "config.h"⏎void f(void) {}⏎int main(void) { f(); g(); }⏎
kt package ¦ 5000 ¦A{i}.kt¦package a⏎class A{i}⏎fun A{i}.f() { A{p}().f() }⏎
swift module ¦ 5000 ¦A{i}.swift¦class A{i} {}⏎extension A0 { func f{i}() { f{p}() } }⏎
rb module ¦ 5000 ¦lib/a{i}.rb¦module M⏎class A{i}⏎def f() = M::A{p}.new.f⏎end⏎end⏎
php namespace ¦ 5000 ¦A{i}.php¦<?php namespace N;⏎class A{i} { function f() { (new A{p})->f(); } }⏎
sh chain of sources ¦ 5000 ¦m{i}.sh¦. ./m{p}.sh⏎f{i}() { f0; ls; }⏎
"""


def parse_cases(table: str) -> list[tuple[str, int, list[str]]]:
    cells = [row.replace("⏎", "\n").split("¦") for row in table.strip().splitlines()]
    return [(name.strip(), int(size), parts) for name, size, *parts in cells]


def create_file_generator(name: str, parts: list[str]) -> Callable[[int], Files]:
    def generate_files(size: int) -> Files:
        text = (
            repeat_template(part, size) if index % 2 else part for index, part in enumerate(parts)
        )
        return {f"a.{name.split()[0]}": "".join(text)}

    return generate_files


def create_tree_generator(parts: list[str]) -> Callable[[int], Files]:
    def generate_files(size: int) -> Files:
        paths, texts = (repeat_template(part + "\0", size).split("\0")[:-1] for part in parts)
        return dict(zip(paths, texts, strict=True))

    return generate_files


def create_notebook_generator(output: object) -> Callable[[int], Files]:
    def create_cell(number: int) -> object:
        source = [f"def f{number}():\n", "    f0()"]
        return {"cell_type": "code", "source": source, "outputs": [output]}

    return lambda size: {
        "a.ipynb": json.dumps({"cells": [*map(create_cell, range(size))]}, indent=1)
    }


# The maximum size and the generator, by case name.
PROJECTS: dict[str, tuple[int, Callable[[int], Files]]] = {
    **{
        name: (size, create_file_generator(name, parts))
        for name, size, parts in parse_cases(SINGLE_FILE_CASES)
    },
    **{
        name: (size, create_tree_generator(parts))
        for name, size, parts in parse_cases(MULTI_FILE_CASES)
    },
    "ipynb images": (3000, create_notebook_generator({"image/png": "iVBO" * 2500})),
    "ipynb plotted numbers": (1000, create_notebook_generator({"x": [1] * 3000})),
    "ipynb nesting": (
        500_000,
        create_file_generator("ipynb", ['{"cells": ', "[\n", "", "]\n", "}"]),
    ),
}
