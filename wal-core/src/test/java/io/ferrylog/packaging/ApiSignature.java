package io.ferrylog.packaging;

import static java.util.stream.Collectors.joining;

import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * An API as lines of text, each one a fact that users' code may rely on. A compatible change adds
 * lines; any other changes or removes one.
 */
final class ApiSignature {
  private ApiSignature() {}

  static boolean isVisible(Class<?> type) {
    Class<?> outer = type.getEnclosingClass();
    return isVisible(type.getModifiers()) && (outer == null || isVisible(outer));
  }

  static SortedSet<String> of(Class<?> type) {
    List<String> facts = new ArrayList<>();
    facts.add(kind(type) + variables(type.getTypeParameters()));
    supertypes(type).forEach(supertype -> facts.add("is a " + supertype));
    members(type.getDeclaredFields()).forEach(field -> facts.add(describe(field)));
    members(type.getDeclaredConstructors()).forEach(made -> facts.add("new" + parameters(made)));
    members(type.getDeclaredMethods()).forEach(method -> facts.add(describe(method)));
    if (isExtensible(type)) {
      // On one line, since one more method to implement breaks every implementation.
      Stream<Method> methods =
          Stream.concat(Stream.of(type.getMethods()), members(type.getDeclaredMethods()));
      facts.add(
          methods
              .filter(method -> Modifier.isAbstract(method.getModifiers()))
              .map(method -> method.getName() + "/" + method.getParameterCount())
              .distinct()
              .sorted()
              .collect(joining(", ", "can be implemented with [", "]")));
    }
    SortedSet<String> lines = new TreeSet<>();
    facts.forEach(fact -> lines.add(type.getName() + ": " + fact));
    return lines;
  }

  private static String kind(Class<?> type) {
    if (type.isInterface()) {
      return "interface";
    }
    return type.isEnum() ? "enum" : isAbstract(type) ? "abstract class" : "class";
  }

  private static boolean isAbstract(Class<?> type) {
    return Modifier.isAbstract(type.getModifiers());
  }

  private static boolean isExtensible(Class<?> type) {
    return !type.isSealed()
        && !Modifier.isFinal(type.getModifiers())
        && (type.isInterface() || members(type.getDeclaredConstructors()).findAny().isPresent());
  }

  private static Set<String> supertypes(Class<?> type) {
    List<Type> direct = new ArrayList<>(List.of(type.getGenericInterfaces()));
    if (type.getSuperclass() != null && type.getSuperclass() != Object.class) {
      direct.add(type.getGenericSuperclass());
    }
    return new TreeSet<>(direct.stream().map(ApiSignature::name).toList());
  }

  private static <M extends Member> Stream<M> members(M[] declared) {
    return Stream.of(declared).filter(m -> isVisible(m.getModifiers()) && !m.isSynthetic());
  }

  private static boolean isVisible(int modifiers) {
    return Modifier.isPublic(modifiers) || Modifier.isProtected(modifiers);
  }

  private static String describe(Field field) {
    String line = field.getName() + " " + name(field.getGenericType()) + modifiers(field);
    boolean isInlined = field.getType().isPrimitive() || field.getType() == String.class;
    try {
      return isInlined && line.endsWith("static final") ? line + " = " + field.get(null) : line;
    } catch (IllegalAccessException e) {
      throw new IllegalStateException("Cannot read " + field, e);
    }
  }

  private static String describe(Method method) {
    return method.getName() + parameters(method) + " -> " + name(method.getGenericReturnType());
  }

  private static String parameters(Executable code) {
    List<String> thrown =
        Stream.of(code.getGenericExceptionTypes()).map(ApiSignature::name).sorted().toList();
    return variables(code.getTypeParameters())
        + names(code.getGenericParameterTypes(), ", ", "(", code.isVarArgs() ? "...)" : ")")
        + (thrown.isEmpty() ? "" : " throws " + String.join(", ", thrown))
        + modifiers(code);
  }

  private static String modifiers(Member member) {
    int relevant = Modifier.PROTECTED | Modifier.STATIC | Modifier.FINAL;
    return (" " + Modifier.toString(member.getModifiers() & relevant)).stripTrailing();
  }

  private static String variables(TypeVariable<?>[] variables) {
    return variables.length == 0
        ? ""
        : Stream.of(variables)
            .map(variable -> names(variable.getBounds(), " & ", variable + " extends ", ""))
            .collect(joining(", ", "<", ">"));
  }

  private static String names(Type[] types, String between, String before, String after) {
    return Stream.of(types).map(ApiSignature::name).collect(joining(between, before, after));
  }

  private static String name(Type type) {
    return type.getTypeName().replaceAll("java\\.lang\\.(?=[A-Z])", "");
  }
}
