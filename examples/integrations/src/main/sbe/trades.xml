<?xml version="1.0" encoding="UTF-8"?>
<sbe:messageSchema xmlns:sbe="http://fixprotocol.io/2016/sbe"
                   package="io.ferrylog.examples.integrations.sbe"
                   id="1" version="0" byteOrder="littleEndian">
  <types>
    <composite name="messageHeader">
      <type name="blockLength" primitiveType="uint16"/>
      <type name="templateId" primitiveType="uint16"/>
      <type name="schemaId" primitiveType="uint16"/>
      <type name="version" primitiveType="uint16"/>
    </composite>
    <composite name="asciiText">
      <type name="length" primitiveType="uint8"/>
      <type name="varData" primitiveType="uint8" length="0" characterEncoding="US-ASCII"/>
    </composite>
  </types>
  <sbe:message name="Trade" id="1">
    <field name="priceCents" id="1" type="int64"/>
    <field name="quantity" id="2" type="int32"/>
    <data name="symbol" id="3" type="asciiText"/>
  </sbe:message>
</sbe:messageSchema>
