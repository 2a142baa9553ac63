// Lists what is public in the jar, for tests/api. `javap` would show internal members and no argument names.
package checks.api

import java.util.jar.JarFile
import kotlin.reflect.KCallable
import kotlin.reflect.KClass
import kotlin.reflect.KFunction
import kotlin.reflect.KMutableProperty
import kotlin.reflect.KParameter
import kotlin.reflect.KVisibility
import kotlin.reflect.full.declaredMembers
import kotlin.reflect.jvm.kotlinFunction

private const val CLASS = 1
private const val FILE = 2
private const val SEVERAL_FILES = 4

private fun say(line: String) = println(line.replace(Regex("""\b(dev\.deckwire|kotlinx?|java)(\.(?!wire\.)[a-z]+)*\."""), ""))

private fun list(owner: String, member: KCallable<*>) {
    if (member.visibility != KVisibility.PUBLIC) return
    val arguments = member.parameters.filter { it.kind != KParameter.Kind.INSTANCE }
        .joinToString { "${it.name ?: "this"}: ${it.type}${if (it.isOptional) " = …" else ""}" }
    val declaration = when (member) {
        is KFunction<*> -> "${if (member.isSuspend) "suspend " else ""}fun ${member.name}($arguments)"
        is KMutableProperty<*> -> "var ${member.name}"
        else -> "val ${member.name}"
    }
    say("$owner: $declaration: ${member.returnType}")
}

private fun list(type: KClass<*>) {
    val name = type.qualifiedName ?: return
    if (generateSequence<Class<*>>(type.java) { it.enclosingClass }.any { it.kotlin.visibility != KVisibility.PUBLIC }) return
    say("$name: ${if (type.isAbstract) "abstract " else ""}class : ${type.supertypes.joinToString()}")
    val members = type.constructors + type.declaredMembers.filter { it.name !in setOf("equals", "hashCode", "toString") }
    members.forEach { list(name, it) }
}

fun main(arguments: Array<String>) {
    val files = JarFile(arguments[0]).use { jar -> jar.entries().toList().map { it.name } }
    for (file in files.filter { it.endsWith(".class") && !it.startsWith("dev/deckwire/ffi/") }) {
        val type = Class.forName(file.removeSuffix(".class").replace('/', '.'), false, ClassLoader.getSystemClassLoader())
        val functions = { type.methods.filter { it.declaringClass == type && !it.isSynthetic }.mapNotNull { it.kotlinFunction } }
        when (type.getAnnotation(Metadata::class.java)?.kind) {
            CLASS -> list(type.kotlin)
            FILE -> functions().forEach { list("(top level)", it) }
            SEVERAL_FILES -> functions().forEach { list(type.simpleName, it) }
        }
    }
}
