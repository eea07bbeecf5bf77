<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
    <modelVersion>4.0.0</modelVersion>
    <groupId>clvk.rs</groupId>
    <artifactId>clvk-rs</artifactId>
    <version>@VERSION@</version>
    <packaging>aar</packaging>
    <name>clvk-rs</name>
    <description>OpenCL on any Android device with Vulkan</description>
    <licenses>
        <license>
            <name>Apache-2.0</name>
            <url>https://www.apache.org/licenses/LICENSE-2.0.txt</url>
        </license>
    </licenses>
</project>
